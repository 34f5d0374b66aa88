import { settlingReason, type Plain } from '@tideline/contracts';
import type { DecisionRecord, PolicyView, SignalView } from '@tideline/contracts/views';
import { POLICY_KINDS } from '../client/policy-kinds.ts';
import { counted } from '../terminal/counted.ts';
import { section, tableLines } from '../terminal/table.ts';
import { moment, relativeTime } from '../terminal/times.ts';
import type { Detail, Origin } from './inspector.ts';
import { budgetLines, poolLines, shadowLines } from './kind-sections.ts';
import { outlookOf } from './outlook.ts';
import { conditionWith, countText, figure, readingText } from './wording.ts';

type Row = string[];

const DECISIONS_SHOWN = 10;

function countsText({ policy, capacity }: Plain<PolicyView>): string {
  const { current, ready, desired, min, max } = capacity ?? {};
  const unit = POLICY_KINDS.find(({ kind }) => kind === policy?.kind)?.unit ?? 'replica';
  return [
    current === undefined ? 'count unknown' : counted(current, unit),
    ready !== undefined && `${String(ready)} ready`,
    desired !== undefined && desired !== current && `${String(desired)} desired`,
    max !== undefined && `allowed ${countText(min)} to ${String(max)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function whyRows(view: Plain<PolicyView>, live: boolean, nowMs: number): Row[] {
  const why = settlingReason(view.latest)?.message;
  if (!view.latest || why === undefined) return [['Why:', 'no decision is recorded']];
  // The status is written only when something changes, so another reason may be holding the count by now.
  if (!live) return [['Last change:', `${why}, at ${moment(view.latest.decidedAtMs, nowMs)}`]];
  if (view.shadow)
    return [
      ['Why:', 'KEDA is in charge'],
      ['Tideline:', why],
    ];
  return [
    ['Why:', why],
    ['Until:', outlookOf(view, nowMs)],
  ];
}

function answerRows(view: Plain<PolicyView>, { live, atMs }: Origin, nowMs: number): Row[] {
  const trouble = conditionWith(view, 'Ready', 'False');
  const present = live ? 'Now:' : 'Stored:';
  const addsToWhy = trouble && trouble.message !== settlingReason(view.latest)?.message;
  return [
    [atMs === undefined ? present : 'Then:', countsText(view)],
    ...(view.dryRun ? [['Dry run:', 'it decides, but changes nothing']] : []),
    ...whyRows(view, live, nowMs),
    ...(addsToWhy ? [['Problem:', `${trouble.reason}: ${trouble.message}`]] : []),
    ...view.signals.flatMap(({ name, warnings }) =>
      warnings.map((warning) => ['Warning:', `signal "${name}": ${warning}`]),
    ),
  ];
}

function signalRow({ name, source, reading }: Plain<SignalView>, nowMs: number): Row {
  const note = reading?.error ?? (reading?.inProgress ? `${figure(reading.inProgress)} in progress` : '');
  return [name, source, readingText(reading), reading ? relativeTime(reading.readAtMs, nowMs) : '-', note];
}

function moveText({ from, to }: { from?: number | undefined; to?: number | undefined }): string {
  return from === undefined || to === undefined || from === to ? countText(to) : `${String(from)} -> ${String(to)}`;
}

function stepRows(record: Plain<DecisionRecord> | undefined, nowMs: number): Row[] {
  return (record?.reasons ?? []).map((step) => {
    const until = step.endsAtMs !== undefined && step.endsAtMs > nowMs ? `, until ${moment(step.endsAtMs, nowMs)}` : '';
    return [moveText(step), step.code, step.message + until];
  });
}

export function decisionRow(record: Plain<DecisionRecord>, nowMs: number): Row {
  const unapplied = !record.acted && record.from !== undefined && record.from !== record.to ? ' (not applied)' : '';
  return [
    moment(record.decidedAtMs, nowMs),
    moveText(record) + unapplied,
    settlingReason(record)?.message ?? record.reason,
  ];
}

/** A change of status alone, such as a node becoming ready, repeats the decision before it. */
function isNews(
  { acted, reason, to }: Plain<DecisionRecord>,
  index: number,
  newestFirst: Plain<DecisionRecord>[],
): boolean {
  const before = newestFirst[index + 1];
  return acted || reason !== before?.reason || to !== before.to;
}

/** The trace of the last change of the count, or else of the last decision that has one. */
export function traceIdOf({ policy, history }: Detail): string | undefined {
  const traced = [...history, policy?.latest].filter((record) => record?.traceId);
  return (traced.find((record) => record?.acted) ?? traced[0])?.traceId;
}

function originText({ live, atMs }: Origin): string {
  if (atMs !== undefined) return ` (as of ${new Date(atMs).toLocaleString('sv')}; "ago" counts from then)`;
  return live ? '' : ' (stored status, not live)';
}

/** The answer first, then the evidence. */
export function explanationLines(detail: Detail & { traceUrl?: string | undefined }, nowMs: number): string[] {
  const { policy: view, history } = detail;
  if (!view?.policy) return [];
  const { kind, namespace, name } = view.policy;
  const target = view.capacity?.target ? ` ${view.budget ? 'is shared by' : 'scales'} ${view.capacity.target}` : '';
  const trace = detail.traceUrl ?? traceIdOf(detail);
  return [
    `${kind} ${namespace && `${namespace}/`}${name}${target}${originText(detail)}`,
    '',
    ...tableLines(answerRows(view, detail, nowMs)),
    ...shadowLines(view.shadow, nowMs),
    ...poolLines(view.pool, nowMs),
    ...budgetLines(view.budget, !namespace),
    ...section(
      'Signals',
      ['NAME', 'SOURCE', 'VALUE', 'READ', ''],
      view.signals.map((signal) => signalRow(signal, nowMs)),
    ),
    ...section(
      `Steps of the last decision, ${relativeTime(view.latest?.decidedAtMs ?? nowMs, nowMs)}`,
      ['COUNT', 'STEP', 'DETAIL'],
      stepRows(view.latest, nowMs),
    ),
    ...section(
      'Conditions',
      ['TYPE', 'STATUS', 'REASON', 'MESSAGE'],
      view.conditions.map(({ type, status, reason, message }) => [type, status, reason, message]),
    ),
    ...section(
      'Recent decisions',
      ['TIME', 'COUNT', 'WHY'],
      history
        .filter(isNews)
        .slice(0, DECISIONS_SHOWN)
        .map((record) => decisionRow(record, nowMs)),
    ),
    ...(trace ? ['', `Trace: ${trace}`] : []),
  ];
}
