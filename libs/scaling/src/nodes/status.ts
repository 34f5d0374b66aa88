import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';
import { NodeActionType, type NodeAnswer, type NodeObservation, type PoolNode } from '@tideline/contracts/nodes';
import type { PoolView } from '@tideline/contracts/views';
import { clip, timeText, type ConditionState, type ScalingEvent } from '../status.ts';

export interface NodeFields {
  action?: 'None' | 'Provision' | 'Release' | 'Teardown' | undefined;
  message?: string | undefined;
  nodes?: number | undefined;
  readyNodes?: number | undefined;
  targetNodes?: number | undefined;
  wantedNodes?: number | undefined;
  demand?: number | undefined;
  backoffUntil?: string | undefined;
  unfit?: { pods: string[]; count: number; reason: string }[] | undefined;
  consolidation?: ConsolidationFields | undefined;
}

interface ConsolidationFields {
  steered?: string[] | undefined;
  moving?: string | undefined;
  pinned?: { node: string; reason: string }[] | undefined;
  evictions?: number | undefined;
}

/** A decision, with what it was made from. */
export interface Decided {
  observation: Plain<NodeObservation>;
  answer: Plain<NodeAnswer>;
  reasons: Plain<Reason>[];
}

const wordsOf = (reasons: Plain<Reason>[]): string => clip(reasons.map(({ message }) => message).join('. '));

// A removal or a provisioning outlasts the call that starts it.
function actionOf({ answer: { action, target, joining }, observation }: Decided): NodeFields['action'] {
  if (action?.type === NodeActionType.UNCORDON) return 'None';
  if (action?.type === NodeActionType.PROVISION) return 'Provision';
  if (action && action.type !== NodeActionType.STEER)
    return action.type === NodeActionType.TEARDOWN ? 'Teardown' : 'Release';
  if (observation.nodes.some((node) => node.draining)) return target === 0 ? 'Teardown' : 'Release';
  return joining > 0 && target >= observation.size ? 'Provision' : 'None';
}

function consolidationOf({ observation, answer }: Decided): ConsolidationFields | undefined {
  if (!observation.placement) return undefined;
  const saved = answer.state?.checkpoint?.consolidation;
  const steered = observation.nodes.filter((node) => node.steered && !node.draining).map(({ name }) => name);
  const pinned = answer.pinned.slice(0, 10).map(({ node, reason }) => ({ node: clip(node), reason: clip(reason) }));
  return {
    steered: steered.length > 0 ? steered.sort() : undefined,
    moving: saved?.move && clip(saved.move.node),
    pinned: pinned.length > 0 ? pinned : undefined,
    evictions: saved?.evicted ?? 0,
  };
}

export function fieldsOf(decided: Decided): NodeFields {
  const { observation, answer, reasons } = decided;
  const unfit = answer.unfit
    .slice(0, 10)
    .map(({ examples, count, reason }) => ({ pods: examples.slice(0, 3), count, reason: clip(reason) }));
  return {
    action: actionOf(decided),
    message: wordsOf(reasons),
    nodes: observation.size,
    readyNodes: observation.nodes.filter((node) => node.ready).length,
    targetNodes: answer.target,
    wantedNodes: answer.wanted,
    demand: answer.demand,
    backoffUntil: timeText(answer.backoffEndsAtMs),
    unfit: unfit.length > 0 ? unfit : undefined,
    consolidation: consolidationOf(decided),
  };
}

const TROUBLES = new Set([
  'ProviderUnavailable',
  'ProviderPaused',
  'SizePutBack',
  'BackingOff',
  'DisruptionBudget',
  'RemovalFailed',
  'StaleView',
  'NodesLost',
]);

export function conditionsOf({ answer, reasons }: Decided): ConditionState[] {
  const trouble = reasons.find(({ code }) => TROUBLES.has(code));
  const cap = reasons.find(({ code }) => code === 'MaxNodes');
  return [
    trouble
      ? { type: 'Ready', status: 'False', reason: trouble.code, message: trouble.message }
      : { type: 'Ready', status: 'True', reason: 'Sizing', message: 'The pool follows its demand' },
    answer.wanted > 0 && !reasons.some(({ code }) => code === 'NoDemand')
      ? { type: 'Active', status: 'True', reason: 'Demand', message: 'Work wants the pool' }
      : { type: 'Active', status: 'False', reason: 'NoDemand', message: 'Nothing wants a node' },
    cap
      ? { type: 'Limited', status: 'True', reason: cap.code, message: cap.message }
      : { type: 'Limited', status: 'False', reason: 'WithinBounds', message: 'The pool may have the nodes it wants' },
  ];
}

/** What sets an action apart from the further steps of the same removal. */
export function actionKey({ action }: Plain<NodeAnswer>): string | undefined {
  return (
    action &&
    JSON.stringify([action.type, action.to, action.type === NodeActionType.TEARDOWN || action.instances, action.move])
  );
}

const WARNINGS = new Set(['JoinFailed', 'MoveCalledOff']);

function actionEvents({ answer, reasons }: Decided, lastAction: string | undefined): ScalingEvent[] {
  const reason = reasons.at(-1)?.code ?? '';
  const isNew = actionKey(answer) !== lastAction || answer.action?.type === NodeActionType.PROVISION;
  if (!answer.action || !isNew || reason === 'MarkPods') return [];
  return [{ reason, message: wordsOf(reasons), warning: WARNINGS.has(reason) }];
}

/** Events for what is new since the status `before`, whose action had the key `lastAction`. */
export function eventsOf(decided: Decided, before: NodeFields, lastAction: string | undefined): ScalingEvent[] {
  const { reasons } = decided;
  const events = actionEvents(decided, lastAction);
  const cap = reasons.find(({ code }) => code === 'MaxNodes');
  const wasCapped = (before.wantedNodes ?? 0) > (before.targetNodes ?? 0);
  if (cap && !wasCapped) events.push({ reason: cap.code, message: cap.message, warning: true });
  const fresh = fieldsOf(decided).unfit?.find(({ reason }) => !before.unfit?.some((known) => known.reason === reason));
  if (fresh)
    events.push({
      reason: 'Unfit',
      message: `No node is held for ${fresh.pods.join(', ')}: ${fresh.reason}`,
      warning: true,
    });
  return events;
}

function stateOf(node: Plain<PoolNode>): string {
  if (node.error !== undefined) return 'Failed';
  if (!node.name) return 'Joining';
  if (node.draining) return 'Draining';
  if (!node.ready) return 'NotReady';
  if (node.cordoned) return 'Cordoned';
  return node.steered ? 'Steered' : 'Ready';
}

export function poolViewOf({ observation, answer }: Decided): Plain<PoolView> {
  const nodes = observation.nodes.map((node) => {
    const { name, instance, createdAtMs, pods, keep, error } = node;
    return { name: name || instance, state: stateOf(node), createdAtMs, pods, keep, error };
  });
  return { nodes, unfit: answer.unfit };
}
