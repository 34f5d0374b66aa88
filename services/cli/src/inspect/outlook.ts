import { settlingReason, type Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import { labelOf } from '../client/policy-kinds.ts';
import { moment } from '../terminal/times.ts';
import { conditionWith } from './wording.ts';

const BY_REASON: Partial<Record<string, string>> = {
  MaxReplicas: 'demand falls below the maximum, or the maximum is raised',
  MaxJobs: 'Jobs finish, or the maximum is raised',
  MinReplicas: 'demand rises above the minimum, or the minimum is lowered',
  BudgetShare: 'demand falls, other members want less, or the budget is raised',
  BudgetWaiting: 'the budget has room; see tideline status budgets',
  Ceiling: 'the ceiling rises, or demand falls below it',
  SignalUnknown: 'every signal can be read again; it may grow meanwhile, but not shrink',
  Fallback: 'the signal can be read again',
  StaleView: 'the observer has a fresh view of the cluster; it may grow meanwhile, but not shrink',
  Starting: 'a new pod is ready, or startTimeout has passed',
  BusyPods: 'a busy pod is done',
  BusyPodsUnknown: 'the pods can be asked again',
  Inactive: 'a signal becomes active',
  DryRun: 'dryRun is removed',
  ScaleUpDisabled: 'demand falls, or scaleUp.disabled is removed',
  ScaleDownDisabled: 'demand rises, or scaleDown.disabled is removed',
};

function resumeCommand({ policy }: Plain<PolicyView>): string {
  const { namespace = '', kind = '', name = '' } = policy ?? {};
  return `tideline resume ${labelOf({ kind, name })}${namespace && ` -n ${namespace}`}`;
}

function endText({ policy }: Plain<PolicyView>, endsAtMs: number, nowMs: number): string {
  return moment(endsAtMs, nowMs) + (policy?.kind === 'SleepSchedule' ? '' : ', if demand stays as it is');
}

/** What ends the present count, as a phrase that follows "until". */
export function outlookOf(view: Plain<PolicyView>, nowMs: number): string {
  if (conditionWith(view, 'Paused', 'True')) return `it is resumed: ${resumeCommand(view)}`;
  const { code = '', endsAtMs = 0 } = settlingReason(view.latest) ?? {};
  if (endsAtMs > nowMs) return endText(view, endsAtMs, nowMs);
  if (conditionWith(view, 'Ready', 'False')?.reason === code) return 'that is resolved; Tideline keeps trying';
  if (view.policy?.kind === 'Worker' && !view.scaledBy) return 'its Autoscaler, its HPA or a user scales it';
  return BY_REASON[code] ?? 'demand changes';
}
