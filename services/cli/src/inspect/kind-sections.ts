import type { Plain } from '@tideline/contracts';
import type { BudgetView } from '@tideline/contracts/budget';
import type { PoolView, ShadowComparison } from '@tideline/contracts/views';
import { labelOf } from '../client/policy-kinds.ts';
import { section } from '../terminal/table.ts';
import { moment, roughDuration } from '../terminal/times.ts';
import { countText } from './wording.ts';

export function shadowText(
  { kedaCount, tidelineCount, differsSinceMs }: Plain<ShadowComparison>,
  nowMs: number,
): string {
  if (differsSinceMs === undefined) return `agrees with KEDA on ${String(kedaCount)}`;
  return `KEDA has ${String(kedaCount)}, Tideline would have ${String(tidelineCount)}, for ${roughDuration(nowMs - differsSinceMs)}`;
}

export function shadowLines(shadow: Plain<ShadowComparison> | undefined, nowMs: number): string[] {
  if (!shadow) return [];
  const { kedaChanges, soonerChanges, meanLeadMs, comparedSinceMs, differedForMs } = shadow;
  const lead = meanLeadMs === undefined ? '' : `, by ${(meanLeadMs / 1000).toFixed(1)}s on average`;
  return section('Beside KEDA (shadow mode: Tideline writes nothing)', undefined, [
    ['Now:', shadowText(shadow, nowMs)],
    ['Sooner:', `in ${String(soonerChanges)} of KEDA's ${String(kedaChanges)} changes${lead}`],
    ['Differed:', `for ${roughDuration(differedForMs)} since ${moment(comparedSinceMs, nowMs)}`],
  ]);
}

export function poolLines(pool: Plain<PoolView> | undefined, nowMs: number): string[] {
  const nodes = (pool?.nodes ?? []).map(({ name, state, pods, createdAtMs, keep, error }) => [
    ...[name, state, String(pods), roughDuration(nowMs - createdAtMs)],
    error ?? (keep ? 'kept' : ''),
  ]);
  const unfit = (pool?.unfit ?? []).map(({ count, examples, reason }) => [String(count), examples.join(', '), reason]);
  return [
    ...section('Nodes', ['NAME', 'STATE', 'PODS', 'AGE', ''], nodes),
    ...section('Pods that hold no node', ['COUNT', 'SUCH AS', 'WHY'], unfit),
  ];
}

export function budgetLines(budget: Plain<BudgetView> | undefined, withNamespace: boolean): string[] {
  const limits = (budget?.resources ?? []).map(({ name, limit, used, wanted }) => [name, limit, used, wanted]);
  const members = (budget?.members ?? []).map((member) => [
    (withNamespace ? `${member.namespace}/` : '') + labelOf(member),
    ...[member.entry, member.wanted, member.share, member.current].map(countText),
    `${member.reason}: ${member.message}`,
  ]);
  return [
    ...section('Limits', ['RESOURCE', 'LIMIT', 'USED', 'WANTED'], limits),
    ...section('Members', ['NAME', 'ENTRY', 'WANTS', 'SHARE', 'HAS', 'WHY'], members),
  ];
}
