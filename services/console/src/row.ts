import { settlingReason, type Plain } from '@tideline/contracts';
import type { ConditionView, PolicyView } from '@tideline/contracts/views';
import { POLICY_KINDS } from '@tideline/api/registry';
import type { PolicyState, Row } from './replies.ts';

type View = Plain<PolicyView>;

// A Worker is not Ready while its pods are on their way, which is no fault.
const PROGRESS = new Set(['Creating', 'Updating', 'Scaling', 'Starting', 'RollingOut']);

function conditionOf(view: View, type: string, status: string): Plain<ConditionView> | undefined {
  return view.conditions.find((condition) => condition.type === type && condition.status === status);
}

function stateOf(view: View): { state: PolicyState; note: string } {
  const failing = conditionOf(view, 'Ready', 'False');
  if (failing) return { state: PROGRESS.has(failing.reason) ? 'scaling' : 'failing', note: failing.message };
  const paused = conditionOf(view, 'Paused', 'True');
  if (paused) return { state: 'paused', note: paused.message };
  const unknown = conditionOf(view, 'Ready', 'Unknown');
  if (unknown) return { state: 'pending', note: unknown.message };
  if (!view.latest) return { state: 'pending', note: 'Not evaluated yet' };
  const { message = '', endsAtMs } = settlingReason(view.latest) ?? {};
  if (view.dryRun) return { state: 'dryRun', note: `A dry run, which changes nothing: ${message}` };
  const limited = conditionOf(view, 'Limited', 'True');
  if (limited) return { state: 'limited', note: limited.message };
  return { state: motionOf(view, endsAtMs !== undefined), note: message };
}

function motionOf({ capacity, shadow }: View, held: boolean): PolicyState {
  const { current = 0, ready = current, desired = current } = capacity ?? {};
  // In shadow mode the count is KEDA's, whatever Tideline wants.
  const goal = shadow ? current : desired;
  if (ready !== goal) return 'scaling';
  if (goal === 0) return 'idle';
  return held ? 'held' : 'steady';
}

function settlingStepOf({ latest }: View): number | undefined {
  const settling = settlingReason(latest);
  return settling && latest?.reasons.indexOf(settling);
}

export function rowOf(view: View): Row {
  const { kind = '', namespace = '', name = '' } = view.policy ?? {};
  const { target = '', current, ready = current, desired: wanted } = view.capacity ?? {};
  const unit = POLICY_KINDS.find((known) => known.kind === kind)?.unit ?? 'replica';
  const { signals, shadow, pipeline } = view;
  const sources = [...new Set(signals.map(({ source }) => source))];
  const requests = signals.find(({ source }) => source === 'requests')?.reading?.value;
  return {
    kind,
    unit,
    namespace,
    name,
    target,
    ready,
    wanted,
    shadow,
    pipeline,
    sources,
    requests,
    settlingStep: settlingStepOf(view),
    ...stateOf(view),
  };
}
