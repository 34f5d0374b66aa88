import { h, type ComponentChild } from 'preact';
import type { Detail } from '../src/replies.ts';
import { card } from './parts.ts';
import { hrefOf, type Place } from './place.ts';
import { counted, figure, instant, relative } from './wording.ts';

type Decision = Detail['history'][number];
type Reason = Decision['reasons'][number];

const MAX_LISTED = 100;

function until({ endsAtMs }: Reason, nowMs: number): ComponentChild {
  if (endsAtMs === undefined || endsAtMs <= nowMs) return false;
  return h('span', { class: 'until' }, `Until ${instant(endsAtMs, nowMs)}, ${relative(endsAtMs, nowMs)}`);
}

/** Each step of the latest decision, with what holds the count and until when. */
export function explanation({ row, view, readAtMs }: Detail): ComponentChild {
  const { latest, nextEvaluationAtMs: nextAtMs } = view;
  const reasons = latest?.reasons ?? [];
  const steps = reasons.map((reason, index) =>
    h(
      'li',
      { 'data-settling': index === row.settlingStep || undefined },
      h('span', { class: 'step' }, reason.to === undefined ? '·' : figure(reason.to)),
      h('div', {}, h('p', {}, reason.message), h('code', { class: 'quiet' }, reason.code), until(reason, readAtMs)),
    ),
  );
  return card(
    row.wanted === undefined ? 'Why' : `Why ${counted(row.wanted, row.unit)}`,
    nextAtMs === undefined ? 'Looks again on any change' : `Looks again ${relative(nextAtMs, readAtMs)}`,
    steps.length > 0
      ? h('ol', { class: 'steps' }, ...steps)
      : h('p', { class: 'quiet' }, 'No reasons have been given yet.'),
  );
}

function change({ from, to, acted, reasons }: Decision): ComponentChild {
  if (from === undefined || to === undefined || from === to) return h('span', { class: 'change' }, figure(to ?? from));
  const dryRun = reasons.some(({ code }) => code === 'DryRun');
  const props = { 'data-state': acted ? (to > from ? 'scaling' : 'held') : undefined };
  return h(
    'span',
    { class: 'change', ...props },
    `${figure(from)} → ${figure(to)}`,
    !acted && h('small', {}, dryRun ? 'dry run' : 'not applied'),
  );
}

function trace({ traceId }: Decision, jaegerUrl: string | undefined): ComponentChild {
  if (!traceId) return false;
  if (!jaegerUrl) return h('code', { class: 'quiet trace-id', title: `Trace ${traceId}` }, traceId);
  return h('a', { href: `${jaegerUrl}/trace/${encodeURIComponent(traceId)}`, target: '_blank' }, 'Trace');
}

// A change of status alone, such as a node becoming ready, repeats the decision before it.
function withoutRepeats(history: Decision[]): Decision[] {
  const gists = history.map(({ reason, to }) => `${reason} ${String(to)}`);
  return history.filter(({ acted }, index) => acted || gists[index] !== gists[index + 1]);
}

/** With a recorder, each time leads to that moment. */
function timeOf({ decidedAtMs }: Decision, nowMs: number, place: Place | undefined): ComponentChild {
  const [title, text] = [relative(decidedAtMs, nowMs), instant(decidedAtMs, nowMs)];
  if (!place) return h('span', { class: 'quiet', title }, text);
  return h('a', { title, href: hrefOf({ ...place, at: new Date(decidedAtMs).toISOString() }) }, text);
}

export function decisions({ history, readAtMs, jaegerUrl }: Detail, place: Place | undefined): ComponentChild {
  const items = withoutRepeats(history)
    .slice(0, MAX_LISTED)
    .map((decision) =>
      h(
        'li',
        { key: `${decision.decidedAtMs} ${decision.traceId}` },
        timeOf(decision, readAtMs, place),
        change(decision),
        h('div', {}, ...decision.reasons.map(({ message }) => h('p', {}, message))),
        trace(decision, jaegerUrl),
      ),
    );
  const none = h(
    'p',
    { class: 'quiet' },
    place ? 'Nothing changed in this period.' : 'Nothing has changed since its observer took this policy on.',
  );
  return card('Decisions', 'Newest first', items.length > 0 ? h('ol', { class: 'decisions' }, ...items) : none);
}
