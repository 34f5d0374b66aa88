import { InvalidField, type Plain } from '@tideline/contracts';
import type { NodeObservation, NodePolicy, NodeQuestion, NodeTemplate } from '@tideline/contracts/nodes';

export const NODE_DEFAULTS = {
  maxNodes: 10,
  podsPerNode: 8,
  holdMs: 120_000,
  joinTimeoutMs: 900_000,
  firstBackoffMs: 10_000,
  maxBackoffMs: 300_000,
};

/** A policy with its defaults filled in. */
export type Settings = typeof NODE_DEFAULTS & { minNodes: number; paused: boolean; node: Plain<NodeTemplate> };
export type Observation = Plain<NodeObservation>;

export const UNDESCRIBED: Plain<NodeTemplate> = { labels: {}, taints: [], allocatable: {} };

/** The most names in a `repels` or `matches` list. */
export const MAX_CLASH_NAMES = 256;
const MAX_ITEMS = 20_000;
const MAX_POOLS = 100;
const MAX_RESOURCES = 64;
const MAX_TAINTS = 64;
const MAX_COUNT = 1_000_000_000;
const MAX_TIME_MS = 4e15;

function checkCount(field: string, value: number, least = 0): void {
  if (Number.isInteger(value) && value >= least && value <= MAX_COUNT) return;
  throw new InvalidField(field, `is ${String(value)}; use a whole number from ${String(least)} to 1,000,000,000`);
}

function checkTimes(parent: string, times: Record<string, number | undefined>): void {
  for (const [field, value = 0] of Object.entries(times)) {
    if (value >= 0 && value <= MAX_TIME_MS) continue;
    throw new InvalidField(`${parent}.${field}`, `is ${String(value)}; use milliseconds from 0 to 4e15`);
  }
}

function checkAmounts(field: string, amounts: Record<string, number>): void {
  for (const [name, amount] of Object.entries(amounts)) {
    if (amount >= 0 && amount < Infinity) continue;
    throw new InvalidField(`${field}.${name}`, `is ${String(amount)}; use a finite amount of 0 or more`);
  }
}

function checkLength(field: string, items: unknown[], most: number): void {
  if (items.length > most)
    throw new InvalidField(field, `has ${String(items.length)} items; send at most ${String(most)}`);
}

function checkTemplate(field: string, { allocatable, taints }: Plain<NodeTemplate>): void {
  checkLength(`${field}.allocatable`, Object.keys(allocatable), MAX_RESOURCES);
  checkLength(`${field}.taints`, taints, MAX_TAINTS);
  checkAmounts(`${field}.allocatable`, allocatable);
}

function checkClashes(field: string, { repels, matches }: { repels: string[]; matches: string[] }): void {
  checkLength(`${field}.repels`, repels, MAX_CLASH_NAMES);
  checkLength(`${field}.matches`, matches, MAX_CLASH_NAMES);
}

function settingsOf(policy: Plain<NodePolicy>): Settings {
  const durations = {
    holdMs: policy.holdMs ?? NODE_DEFAULTS.holdMs,
    joinTimeoutMs: policy.joinTimeoutMs ?? NODE_DEFAULTS.joinTimeoutMs,
    firstBackoffMs: policy.firstBackoffMs ?? NODE_DEFAULTS.firstBackoffMs,
    maxBackoffMs: policy.maxBackoffMs ?? NODE_DEFAULTS.maxBackoffMs,
  };
  const { minNodes, maxNodes = NODE_DEFAULTS.maxNodes, podsPerNode = NODE_DEFAULTS.podsPerNode } = policy;
  const node = policy.node ?? UNDESCRIBED;
  checkTimes('policy', durations);
  checkCount('policy.minNodes', minNodes);
  checkCount('policy.maxNodes', maxNodes, minNodes);
  checkCount('policy.podsPerNode', podsPerNode, 1);
  checkTemplate('policy.node', node);
  return { ...durations, minNodes, maxNodes, podsPerNode, node, paused: policy.paused };
}

function checkObservation(observation: Observation): void {
  checkCount('observation.size', observation.size);
  checkCount('observation.unreconciled', observation.unreconciled);
  checkCount('observation.providerMin', observation.providerMin ?? 0);
  checkCount('observation.providerMax', observation.providerMax ?? 0);
  checkLength('observation.otherPools', observation.otherPools, MAX_POOLS);
  for (const list of ['nodes', 'waiting', 'daemons'] as const) {
    checkLength(`observation.${list}`, observation[list], MAX_ITEMS);
  }
  for (const failure of ['provisionFailure', 'removalFailure'] as const) {
    checkTimes(`observation.${failure}`, { failedAtMs: observation[failure]?.failedAtMs });
  }
  for (const [index, { node = UNDESCRIBED }] of observation.otherPools.entries()) {
    checkTemplate(`observation.otherPools[${String(index)}].node`, node);
  }
}

function checkPods(observation: Observation): void {
  for (const [index, group] of observation.waiting.entries()) {
    const field = `observation.waiting[${String(index)}]`;
    checkCount(`${field}.count`, group.count);
    checkCount(`${field}.refused`, group.refused);
    checkTimes(field, { newestAtMs: group.newestAtMs });
    if (!group.shape) continue;
    checkAmounts(`${field}.shape.requests`, group.shape.requests);
    checkClashes(`${field}.shape`, group.shape);
  }
  for (const [index, daemon] of observation.daemons.entries()) {
    checkAmounts(`observation.daemons[${String(index)}].requests`, daemon.requests);
  }
}

function checkNodes({ nodes }: Observation): void {
  const instances = new Set<string>();
  for (const [index, node] of nodes.entries()) {
    const field = `observation.nodes[${String(index)}]`;
    if (!node.instance || instances.has(node.instance)) {
      throw new InvalidField(`${field}.instance`, 'is empty or repeated; give each machine its own name');
    }
    instances.add(node.instance);
    checkCount(`${field}.pods`, node.pods);
    checkCount(`${field}.finishing`, node.finishing);
    checkTimes(field, { createdAtMs: node.createdAtMs, readyChangedAtMs: node.readyChangedAtMs });
    checkAmounts(`${field}.requested`, node.requested);
    checkClashes(field, node);
  }
}

/** Throws InvalidField for a question that cannot be answered. */
export function readQuestion({ policy, observation, state }: Plain<NodeQuestion>): [Settings, Observation] {
  if (!policy) throw new InvalidField('policy', 'is missing; send one, even if it is empty');
  if (!observation) throw new InvalidField('observation', 'is missing; send one, even if it is empty');
  const settings = settingsOf(policy);
  checkObservation(observation);
  checkPods(observation);
  checkNodes(observation);
  checkTimes('state', { removingAtMs: state?.removingAtMs });
  if (state?.checkpoint) {
    const { idleAtMs, unfilledAtMs, backoff, nodeIdleAtMs, joiningAtMs, futileUntilAtMs } = state.checkpoint;
    checkTimes('state.checkpoint', { idleAtMs, unfilledAtMs, 'backoff.failedAtMs': backoff?.failedAtMs });
    for (const [field, times] of Object.entries({ nodeIdleAtMs, joiningAtMs, futileUntilAtMs })) {
      checkTimes(`state.checkpoint.${field}`, times);
    }
  }
  return [settings, observation];
}
