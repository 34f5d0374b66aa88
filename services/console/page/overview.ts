import type { PolicyState, Row } from '../src/replies.ts';
import type { App } from './app.ts';
import { h, type Child, type Tag } from './dom.ts';
import { badge, card, notice, table, tiles } from './parts.ts';
import { hrefOf, idOf } from './place.ts';
import { differs } from './search.ts';
import { figure, span, STATES } from './wording.ts';

const MAX_LINES = 25;
const URGENCY = Object.keys(STATES);

const inState = (rows: Row[], ...states: PolicyState[]): Row[] => rows.filter(({ state }) => states.includes(state));
const total = (rows: Row[], part: (row: Row) => number | undefined): string =>
  figure(rows.reduce((sum, row) => sum + (part(row) ?? 0), 0));

function nameOf({ place }: App, row: Row): Tag {
  const link = h('a', { href: hrefOf({ ...place, policy: idOf(row) }) }, row.name);
  return h('span.named', {}, link, h('span.quiet', {}, row.namespace));
}

function share(rows: Row[]): string {
  return rows.length > MAX_LINES ? `The first ${MAX_LINES} of ${figure(rows.length)}` : '';
}

function standings(app: App, title: string, rows: Row[], otherwise: string): Tag {
  const lines = rows
    .toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state))
    .slice(0, MAX_LINES)
    .map((row) => [
      nameOf(app, row),
      badge(row.state),
      `${figure(row.ready)} of ${figure(row.wanted)}`,
      h('span.words', {}, row.note),
    ]);
  const content = lines.length > 0 ? table(['Name', 'State', 'Ready', 'Why'], lines) : h('p.quiet', {}, otherwise);
  return card(title, share(rows), content);
}

function policies(app: App, rows: Row[]): Child[] {
  const tile = (state: PolicyState): Parameters<typeof tiles>[0] => {
    const count = inState(rows, state).length;
    return [STATES[state], figure(count), count > 0 && state];
  };
  return [
    h('h1', {}, 'Overview'),
    tiles(['Policies', figure(rows.length)], tile('failing'), tile('limited'), tile('scaling'), tile('idle')),
    standings(
      app,
      'Needs attention',
      inState(rows, 'failing', 'limited', 'paused'),
      'Nothing is failing, limited or paused.',
    ),
    standings(app, 'Changing', inState(rows, 'scaling', 'held'), 'Every count is where it should be.'),
  ];
}

function pools(app: App, rows: Row[]): Child[] {
  return [
    h('h1', {}, 'Node pools'),
    tiles(
      ['Pools', figure(rows.length)],
      ['Nodes wanted', total(rows, ({ wanted }) => wanted)],
      ['Nodes ready', total(rows, ({ ready }) => ready)],
    ),
    standings(app, 'Pools', rows, ''),
  ];
}

function comparisons(app: App, rows: Row[]): Child[] {
  const [differing, failing] = [rows.filter(differs), inState(rows, 'failing')];
  const gap = ({ shadow }: Row): number => Math.abs((shadow?.kedaCount ?? 0) - (shadow?.tidelineCount ?? 0));
  const lines = differing
    .toSorted((a, b) => gap(b) - gap(a))
    .slice(0, MAX_LINES)
    .map((row) => [
      nameOf(app, row),
      figure(row.shadow?.kedaCount),
      figure(row.shadow?.tidelineCount),
      span(row.shadow?.differedForMs ?? 0),
      h('span.words', {}, row.note),
    ]);
  const headings = ['Name', 'KEDA', 'Tideline', 'Time apart', "Tideline's reason"];
  return [
    h('h1', {}, 'KEDA shadow'),
    tiles(
      ['Compared', figure(rows.filter(({ shadow }) => shadow).length)],
      ['Differ now', figure(differing.length), differing.length > 0 && 'limited'],
      ['Changes by KEDA', total(rows, ({ shadow }) => shadow?.kedaChanges)],
      ['Tideline sooner', total(rows, ({ shadow }) => shadow?.soonerChanges)],
    ),
    failing.length > 0 && standings(app, 'Needs attention', failing, ''),
    card('Differences', share(differing), lines.length > 0 ? table(headings, lines) : h('p.quiet', {}, 'None now.')),
  ];
}

function emptiness(view: string): Tag {
  if (view === 'nodes') return notice('No node pools', 'There is no NodeScaler, or you may not list them.');
  if (view !== 'shadow') return notice('No policies yet', 'Apply an Autoscaler, and it appears here within seconds.');
  const advice = ' to see what it would do with your ScaledObjects and ScaledJobs, beside what KEDA does.';
  return notice('Nothing is being compared', 'Run Tideline with ', h('code', {}, '--keda=shadow'), advice);
}

/** What shows while no policy is open. */
export function overview(app: App): Child {
  const { found, place, listing } = app;
  if (!listing.data) return false;
  if (found.length === 0) return !place.search && emptiness(place.view);
  const content = place.view === 'nodes' ? pools : place.view === 'shadow' ? comparisons : policies;
  return h('article', { key: place.view }, ...content(app, found));
}
