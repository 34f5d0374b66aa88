import { InvalidField, type Plain } from '@tideline/contracts';
import type {
  ConsolidationPolicy,
  NodeCheckpoint,
  NodeObservation,
  NodePolicy,
  NodeQuestion,
  NodeTemplate,
  Placement,
  PodShape,
} from '@tideline/contracts/nodes';
import {
  checkAmount,
  checkCount,
  checkEach,
  checkInstant,
  checkNested,
  checkSize,
  required,
} from '../basics/checks.ts';
import { DEFAULTS } from '../defaults/index.ts';

/** A policy with its defaults filled in. */
export type Settings = typeof DEFAULTS.nodes &
  Pick<Plain<NodePolicy>, 'minNodes' | 'paused' | 'headroom' | 'consolidation'> & { node: Plain<NodeTemplate> };
export type Observation = Plain<NodeObservation>;

export const UNDESCRIBED: Plain<NodeTemplate> = { labels: {}, taints: [], allocatable: {} };

/** The most names in a `repels` or `matches` list. */
export const MAX_CLASH_NAMES = 256;
const MAX_ITEMS = 20_000;
const MAX_PLACED_GROUPS = 200_000;
const MAX_POOLS = 100;
export const MAX_RESOURCES = 64;
const MAX_TAINTS = 64;
const MAX_DURATION_MS = 4e15;

function checkValues(field: string, values: Record<string, number>, check = checkAmount): void {
  for (const name in values) check(`${field}.${name}`, values[name]);
}

function checkTemplate({ allocatable, taints }: Plain<NodeTemplate>): void {
  checkSize('allocatable', Object.keys(allocatable), MAX_RESOURCES);
  checkSize('taints', taints, MAX_TAINTS);
  checkValues('allocatable', allocatable);
}

function checkClashes({ repels, matches }: { repels: string[]; matches: string[] }): void {
  checkSize('repels', repels, MAX_CLASH_NAMES);
  checkSize('matches', matches, MAX_CLASH_NAMES);
}

function checkShape(shape: Plain<PodShape>): void {
  checkValues('requests', shape.requests);
  checkClashes(shape);
}

function checkConsolidation({ threshold, holdMs, slack, evictionsPerHour }: Plain<ConsolidationPolicy>): void {
  checkAmount('threshold', threshold, 0, 1);
  checkAmount('holdMs', holdMs, 0, MAX_DURATION_MS);
  checkAmount('slack', slack, 0, 1);
  checkCount('evictionsPerHour', evictionsPerHour);
}

function checkPlacement({ hosts, groups, rolloutAtMs }: Plain<Placement>): void {
  checkInstant('rolloutAtMs', rolloutAtMs);
  checkEach('groups', groups, MAX_PLACED_GROUPS, (group) => {
    checkNested('shape', group.shape, checkShape);
    checkSize('rules', group.rules, MAX_CLASH_NAMES);
  });
  checkEach('hosts', hosts, MAX_ITEMS, (host) => {
    checkValues('node.allocatable', host.node?.allocatable ?? {});
    if (!host.pods.every((index) => groups[index])) throw new InvalidField('pods', 'must be indexes into groups');
  });
}

function checkPolicy(policy: Plain<NodePolicy>): void {
  checkCount('minNodes', policy.minNodes);
  checkCount('maxNodes', policy.maxNodes ?? DEFAULTS.nodes.maxNodes, policy.minNodes);
  checkCount('podsPerNode', policy.podsPerNode, 1);
  for (const field of ['holdMs', 'joinTimeoutMs', 'firstBackoffMs', 'maxBackoffMs'] as const) {
    checkAmount(field, policy[field], 0, MAX_DURATION_MS);
  }
  checkNested('node', policy.node, checkTemplate);
  checkCount('headroom.pods', policy.headroom?.pods);
  checkValues('headroom.requests', policy.headroom?.requests ?? {});
  checkNested('consolidation', policy.consolidation, checkConsolidation);
}

function checkNodes({ nodes }: Observation): void {
  const instances = new Set<string>();
  checkEach('nodes', nodes, MAX_ITEMS, (node) => {
    if (!node.instance || instances.has(node.instance)) {
      throw new InvalidField('instance', 'is empty or repeated; give each machine its own name');
    }
    instances.add(node.instance);
    checkCount('pods', node.pods);
    checkCount('finishing', node.finishing);
    for (const field of ['createdAtMs', 'readyChangedAtMs', 'keepUntilAtMs', 'drainingAtMs'] as const) {
      checkInstant(field, node[field]);
    }
    checkValues('requested', node.requested);
    checkClashes(node);
  });
}

function checkObservation(observation: Observation): void {
  for (const field of ['size', 'unreconciled', 'providerMin'] as const) checkCount(field, observation[field]);
  // Some providers say "no limit" with the largest integer.
  checkAmount('providerMax', observation.providerMax);
  for (const field of ['provisionFailure', 'removalFailure'] as const) {
    checkInstant(`${field}.failedAtMs`, observation[field]?.failedAtMs);
  }
  checkNodes(observation);
  checkNested('placement', observation.placement, checkPlacement);
  checkEach('daemons', observation.daemons, MAX_ITEMS, checkShape);
  checkEach('otherPools', observation.otherPools, MAX_POOLS, (pool) => {
    checkNested('node', pool.node, checkTemplate);
  });
  checkEach('waiting', observation.waiting, MAX_ITEMS, (group) => {
    checkCount('count', group.count);
    checkCount('refused', group.refused);
    checkInstant('newestAtMs', group.newestAtMs);
    checkInstant('oldestAtMs', group.oldestAtMs);
    checkNested('shape', group.shape, checkShape);
  });
}

function checkCheckpoint(checkpoint: Plain<NodeCheckpoint>): void {
  checkInstant('idleAtMs', checkpoint.idleAtMs);
  checkInstant('unfilledAtMs', checkpoint.unfilledAtMs);
  checkInstant('backoff.failedAtMs', checkpoint.backoff?.failedAtMs);
  for (const field of ['nodeIdleAtMs', 'joiningAtMs', 'futileUntilAtMs'] as const) {
    checkValues(field, checkpoint[field], checkInstant);
  }
}

/** Fills in the defaults. Throws InvalidField for a question that cannot be answered. */
export function readQuestion(question: Plain<NodeQuestion>): [Settings, Observation] {
  const policy = required('policy', question.policy);
  const observation = required('observation', question.observation);
  checkNested('policy', policy, checkPolicy);
  checkNested('observation', observation, checkObservation);
  checkNested('state.checkpoint', question.state?.checkpoint, checkCheckpoint);
  checkInstant('state.removingAtMs', question.state?.removingAtMs);
  return [settingsOf(policy), observation];
}

export function settingsOf(policy: Plain<NodePolicy>): Settings {
  const { minNodes, paused, headroom, consolidation, node = UNDESCRIBED } = policy;
  const setting = (name: keyof typeof DEFAULTS.nodes): number => policy[name] ?? DEFAULTS.nodes[name];
  return {
    ...{ minNodes, paused, headroom, consolidation, node },
    maxNodes: setting('maxNodes'),
    // A low count would buy back each node that consolidation frees.
    podsPerNode: policy.podsPerNode ?? (consolidation ? DEFAULTS.consolidation : DEFAULTS.nodes).podsPerNode,
    holdMs: setting('holdMs'),
    joinTimeoutMs: setting('joinTimeoutMs'),
    firstBackoffMs: setting('firstBackoffMs'),
    maxBackoffMs: setting('maxBackoffMs'),
  };
}
