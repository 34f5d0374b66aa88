import type { Plain } from '@tideline/contracts';
import { NodeActionType, NodeCheckpointSchema } from '@tideline/contracts/nodes';
import type { NodeAnswer, NodeCheckpoint, NodeObservation, NodePolicy } from '@tideline/contracts/nodes';
import type { NodeQuestion, NodeState } from '@tideline/contracts/nodes';
import type { PoolView } from '@tideline/contracts/views';
import type { Plan, ScalingKind, Snapshot, Verdict } from '../kind.ts';
import { ACTUATOR_UNAVAILABLE, STALE, type ConditionState, type Problem } from '../status.ts';
import { DEFAULTS } from '../defaults/index.ts';
import { decideNodes } from './decide-nodes.ts';
import { actionKey, conditionsOf, eventsOf, fieldsOf, poolViewOf, type NodeFields } from './status.ts';

type Failures = Pick<Plain<NodeObservation>, 'provisionFailure' | 'removalFailure'>;

export interface NodeInput {
  policy: Plain<NodePolicy>;
  pool: Omit<Plain<NodeObservation>, keyof Failures>;
}

interface State {
  decider: Plain<NodeState> | undefined;
  /** The actions that have failed since one worked. */
  failures: Failures;
  fields: NodeFields;
  conditions?: ConditionState[];
  /** Tells the further steps of one removal from a new action, which gets an Event. */
  lastAction?: string | undefined;
  view?: Plain<PoolView>;
}

export interface NodeTypes {
  input: NodeInput;
  state: State;
  checkpoint: Plain<NodeCheckpoint>;
  question: NodeQuestion & { observation: NodeObservation };
  answer: NodeAnswer;
  fields: NodeFields;
}

function boundsOf({ policy, pool }: NodeInput): { least: number; most: number } {
  const most = Math.min(policy.maxNodes ?? DEFAULTS.nodes.maxNodes, pool.providerMax ?? Infinity);
  return { least: Math.min(policy.minNodes, most), most };
}

function objection({ input }: Snapshot<NodeTypes>, { action, target }: Plain<NodeAnswer>): string | undefined {
  const { size, stale, providerError } = input.pool;
  const { least } = boundsOf(input);
  if (target < 0) return 'its target is negative';
  if (target < least && size < least) return `its target of ${String(target)} is below the minimum of ${String(least)}`;
  if (!action) return undefined;
  if (action.from !== size) return "its action does not start from the pool's size";
  const unknown = stale || providerError !== undefined;
  if (unknown && action.type === NodeActionType.MOVE) return 'it moves pods on a stale observation';
  return unknown && action.to < size ? 'it removes nodes on a stale observation' : undefined;
}

function plan({ state, question, claim }: Snapshot<NodeTypes>, verdict: Verdict<NodeAnswer>): Plan<NodeTypes> {
  const { answer, reasons } = verdict;
  const { action } = answer;
  const decided = { observation: question.observation, answer, reasons };
  const fields = fieldsOf(decided);
  // A failure to provision has gone into the decider's state. One to remove stands until a removal works or is not wanted.
  const stuck = !action && reasons.some(({ code }) => code === 'DisruptionBudget' || code === 'RemovalFailed');
  const names = new Map(question.observation.nodes.map(({ instance, name }) => [instance, name]));
  const nodes = action?.instances.map((instance) => names.get(instance) ?? '') ?? [];
  return {
    action: action && { case: 'nodes', value: { ...action, claimSequence: claim.sequence, nodes } },
    reason: reasons.at(-1)?.code ?? '',
    from: question.observation.size,
    // While the pool waits, its size is what it should be.
    to: action?.to ?? question.observation.size,
    events: eventsOf(decided, state.fields, state.lastAction),
    state: {
      decider: answer.state,
      failures: stuck ? { removalFailure: state.failures.removalFailure } : {},
      fields,
      conditions: conditionsOf(decided),
      lastAction: actionKey(answer) ?? (fields.action === 'None' ? undefined : state.lastAction),
      view: poolViewOf(decided),
    },
  };
}

/** The built-in decision, with the nearer bound as the only size allowed. Its back-off and drains apply as ever. */
function withoutDecider(snapshot: Snapshot<NodeTypes>): Plan<NodeTypes> | undefined {
  const { input, question, nowMs } = snapshot;
  const { least, most } = boundsOf(input);
  const { size } = input.pool;
  if (size >= least && size <= most) return undefined;
  const bound = size < least ? least : most;
  const policy = { ...input.policy, minNodes: bound, maxNodes: bound };
  return { ...plan(snapshot, decideNodes({ ...question, policy }, nowMs)), reason: 'Bounds' };
}

function failed(
  { state }: Snapshot<NodeTypes>,
  { action }: Plan<NodeTypes>,
  problem: Problem,
  failedAtMs: number,
): State {
  const { reason: code, message } = problem;
  // These say nothing about the provider or the nodes, and the controller's own retry deals with them.
  if (code === STALE || code === ACTUATOR_UNAVAILABLE) return state;
  if (action?.case !== 'nodes' || action.value.type === NodeActionType.UNCORDON) return state;
  const field = action.value.type === NodeActionType.PROVISION ? 'provisionFailure' : 'removalFailure';
  const attempts = (state.failures[field]?.attempts ?? 0) + 1;
  return { ...state, failures: { ...state.failures, [field]: { failedAtMs, code, message, attempts } } };
}

/** Keeps a pool of nodes level with the pods that want it. */
export const nodeKind: ScalingKind<NodeTypes> = {
  field: 'nodes',
  clusterInstants: ['createdAtMs', 'readyChangedAtMs', 'drainingAtMs', 'newestAtMs', 'oldestAtMs', 'rolloutAtMs'],
  checkpoint: { schema: NodeCheckpointSchema, of: (state) => state.decider?.checkpoint },
  restore: (fields, checkpoint) => ({ decider: { checkpoint, clocks: [], unmarked: {} }, failures: {}, fields }),
  observe: (state, { policy, pool }) => ({
    state,
    question: { policy, observation: { ...pool, ...state.failures }, state: state.decider },
  }),
  decide: decideNodes,
  changes: (_question, { action }) => Boolean(action?.type),
  objection,
  plan,
  withoutDecider,
  failed,
  status: ({ fields, conditions }) => ({ fields, conditions }),
};
