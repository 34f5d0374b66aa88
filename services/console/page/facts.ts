import { h, type ComponentChild } from 'preact';
import type { Detail, PolicyState } from '../src/replies.ts';
import { badge, card, policyLink, table, tiles } from './parts.ts';
import type { Place } from './place.ts';
import { counted, figure, instant, relative, span } from './wording.ts';

type Signal = Detail['view']['signals'][number];

const MAX_NODES = 500;
const MAX_MEMBERS = 500;
const NODE_LOOKS: Record<string, PolicyState> = {
  Ready: 'steady',
  Joining: 'scaling',
  Draining: 'held',
  Steered: 'held',
  Cordoned: 'paused',
};

function readingOf({ reading }: Signal): ComponentChild {
  if (!reading) return 'Not read yet';
  if (reading.error !== undefined) return h('span', { class: 'words', 'data-state': 'failing' }, reading.error);
  if (reading.value === undefined) return 'No data';
  const busy = reading.inProgress ? ` with ${figure(reading.inProgress)} in progress` : '';
  return h('span', {}, h('b', {}, figure(reading.value)), h('span', { class: 'quiet' }, busy));
}

export function signals({ view, readAtMs }: Detail): ComponentChild {
  const lines = view.signals.map((signal) => [
    signal.name,
    h('code', {}, signal.source),
    h(
      'span',
      {},
      readingOf(signal),
      ...signal.warnings.map((warning) => h('div', { class: 'words', 'data-state': 'held' }, warning)),
    ),
    signal.reading && relative(signal.reading.readAtMs, readAtMs),
  ]);
  return lines.length > 0 && card('Signals', '', table(['Name', 'Source', 'Reading', 'Read'], lines));
}

export function conditions({ view }: Detail): ComponentChild {
  const lines = view.conditions.map(({ type, status, reason, message }) => [
    type,
    status,
    h('code', {}, reason),
    h('span', { class: 'words' }, message),
  ]);
  const aside = `Observer ${view.observer}`;
  return lines.length > 0 && card('Conditions', aside, table(['Type', 'Status', 'Reason', 'Message'], lines));
}

export function nodes({ view: { pool }, readAtMs }: Detail): ComponentChild {
  if (!pool) return false;
  const lines = pool.nodes
    .slice(0, MAX_NODES)
    .map(({ name, state, pods, createdAtMs, keep, error }) => [
      name,
      badge(NODE_LOOKS[state] ?? 'failing', state),
      figure(pods),
      createdAtMs > 0 && span(readAtMs - createdAtMs),
      h('span', { class: 'words' }, error ?? (keep && 'Marked to be kept')),
    ]);
  const unfit = pool.unfit.map(({ examples, count, reason }): ComponentChild => {
    const words = `No node is held for ${counted(count, 'pod')}, such as ${examples.join(', ')}: ${reason}`;
    return h('p', { class: 'alert', 'data-state': 'limited' }, words);
  });
  return card(
    'Nodes',
    pool.nodes.length > MAX_NODES && `The first ${MAX_NODES} of ${figure(pool.nodes.length)}`,
    lines.length > 0
      ? table(['Name', 'State', 'Pods', 'Age', 'Note'], lines)
      : h('p', { class: 'quiet' }, 'The pool is empty.'),
    ...unfit,
  );
}

export function members({ view: { budget } }: Detail, place: Place): ComponentChild[] {
  if (!budget) return [];
  const limits = budget.resources.map(({ name, limit, used, wanted }) => [h('code', {}, name), limit, used, wanted]);
  const lines = budget.members
    .slice(0, MAX_MEMBERS)
    .map(({ kind, namespace, name, wanted, share, current, reason, message }) => [
      policyLink(place, { kind, namespace, name }, `${kind} in ${namespace}`),
      ...[wanted, share, current].map((count) => figure(count)),
      badge(share < wanted ? 'limited' : 'steady', reason),
      h('span', { class: 'words' }, message),
    ]);
  return [
    card('Limits', '', table(['Resource', 'Limit', 'Used', 'Wanted'], limits)),
    card(
      'Members',
      budget.members.length > MAX_MEMBERS && `The first ${MAX_MEMBERS} of ${figure(budget.members.length)}`,
      lines.length > 0
        ? table(['Name', 'Wants', 'Share', 'Has', 'Reason', 'Why'], lines)
        : h('p', { class: 'quiet' }, 'No policy is selected.'),
    ),
  ];
}

export function comparison({ view: { shadow }, readAtMs }: Detail): ComponentChild {
  if (!shadow) return false;
  const { differsSinceMs: sinceMs, meanLeadMs, soonerChanges, kedaChanges } = shadow;
  const now = sinceMs === undefined ? 'They agree now.' : `They have differed for ${span(readAtMs - sinceMs)}.`;
  return card(
    'Beside KEDA',
    `Compared since ${instant(shadow.comparedSinceMs, readAtMs)}`,
    tiles(
      ['KEDA has', figure(shadow.kedaCount)],
      ['Tideline would have', figure(shadow.tidelineCount), sinceMs !== undefined && 'limited'],
      ['Sooner than KEDA', `${figure(soonerChanges)} of ${figure(kedaChanges)}`],
      ['Sooner on average', meanLeadMs === undefined ? '–' : span(meanLeadMs)],
    ),
    h(
      'p',
      { class: 'quiet' },
      `${now} Time apart in all: ${span(shadow.differedForMs)}. Tideline changes nothing here.`,
    ),
  );
}
