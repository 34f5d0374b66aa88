import type { Row } from '../src/replies.ts';
import type { App } from './app.ts';
import { h, type Tag } from './dom.ts';
import { loading, notice } from './parts.ts';
import { hrefOf, idOf } from './place.ts';
import { refusalNotice } from './refusals.ts';
import { labelsOf, standingOf } from './search.ts';
import { figure } from './wording.ts';

const ROW_HEIGHT_PX = 56;
const SPARE_ROWS = 4;
const MAX_SUGGESTED_NAMESPACES = 200;

const listElement = (): HTMLElement | null => document.getElementById('list');
const selectedIndex = ({ rows, place }: App): number => rows.findIndex((row) => idOf(row) === place.policy);

/** Scrolls as little as will show the open policy, or to the top if it is not listed. */
export function revealSelection(app: App): void {
  const list = listElement();
  if (!list) return;
  const topPx = Math.max(0, selectedIndex(app)) * ROW_HEIGHT_PX;
  list.scrollTop = Math.min(topPx, Math.max(list.scrollTop, topPx + ROW_HEIGHT_PX - list.clientHeight));
  app.draw();
}

function countsOf({ ready, wanted, shadow }: Row, view: string): Tag {
  if (view !== 'shadow' || !shadow)
    return h('span.counts', { title: 'Ready of wanted' }, `${figure(ready)} / ${figure(wanted)}`);
  const { kedaCount, tidelineCount } = shadow;
  return h('span.counts', { title: 'KEDA, then Tideline' }, `${figure(kedaCount)} vs ${figure(tidelineCount)}`);
}

function option({ place, rows }: App, row: Row, index: number): Tag {
  const policy = idOf(row);
  const standing = standingOf(row, place.view);
  const [counts, state] = [
    countsOf(row, place.view),
    h('span.state', { 'data-state': standing }, labelsOf(place.view)[standing]),
  ];
  const props = {
    id: `row-${index}`,
    role: 'option',
    href: hrefOf({ ...place, policy }),
    tabindex: -1,
    'aria-selected': String(policy === place.policy),
    'aria-posinset': index + 1,
    'aria-setsize': rows.length,
    '--index': index,
  };
  const where = [row.namespace, row.kind].filter(Boolean).join(' · ');
  return h('a.row', props, h('strong', { title: row.name }, row.name), counts, h('span.quiet', {}, where), state);
}

function emptiness({ listing, place }: App): Tag {
  const denied = listing.refusal?.code === 'PermissionDenied';
  if (denied && place.view === 'nodes')
    return notice('You may not see this', 'It takes the right to list NodeScalers.');
  if (denied && !place.namespace)
    return notice('Choose a namespace', 'You may not list all namespaces. Enter one of yours above.');
  if (!listing.data) return listing.refusal ? refusalNotice(listing.refusal) : loading();
  if (!place.search && !place.state) return notice('Nothing to list');
  return notice('Nothing matches', h('a', { href: hrefOf({ ...place, search: '', state: '' }) }, 'Clear the filters'));
}

// Only the rows in sight are in the document, each placed by its index.
function listbox(app: App): Tag {
  const shown = Math.ceil(innerHeight / ROW_HEIGHT_PX) + 2 * SPARE_ROWS;
  const scrolled = Math.floor((listElement()?.scrollTop ?? 0) / ROW_HEIGHT_PX);
  const first = Math.max(0, Math.min(scrolled - SPARE_ROWS, app.rows.length - shown));
  const options = app.rows.slice(first, first + shown).map((row, offset) => option(app, row, first + offset));
  const selected = selectedIndex(app);
  const props = {
    id: 'list',
    role: 'listbox',
    tabindex: 0,
    'aria-label': 'Policies',
    'aria-activedescendant': selected >= first && selected < first + shown && `row-${selected}`,
    '--row-height': `${ROW_HEIGHT_PX}px`,
    onscroll: app.draw,
    // A row's element is reused for others, so the focus belongs to the list.
    onmousedown(event: MouseEvent): void {
      event.preventDefault();
      listElement()?.focus();
    },
  };
  return h('div.list', props, h('div', { role: 'presentation', '--rows': app.rows.length }, ...options));
}

// States that nothing is in are shown too, or the list would jump about as they came and went.
function stateFilters({ place, found }: App): Tag {
  const groups = Map.groupBy(found, (row) => standingOf(row, place.view));
  const chips = Object.entries({ '': 'All', ...labelsOf(place.view) }).map(([state, label]) => {
    const count = (state ? groups.get(state) : found)?.length ?? 0;
    const props = {
      'data-state': state || undefined,
      'data-empty': count === 0,
      'aria-current': state === place.state,
    };
    return h('a', { ...props, href: hrefOf({ ...place, state }) }, label, ' ', h('b', {}, figure(count)));
  });
  return h('nav.chips', { 'aria-label': 'States' }, ...chips);
}

function filters(app: App): Tag {
  const typed = (event: Event): string => (event.target as HTMLInputElement).value;
  const namespaces = [...new Set(app.listing.data?.rows.map(({ namespace }) => namespace))].filter(Boolean);
  const suggestions = namespaces.slice(0, MAX_SUGGESTED_NAMESPACES).map((name) => h('option', {}, name));
  const plain = { type: 'search', autocomplete: 'off', spellcheck: 'false' };
  return h(
    'div.filters',
    { role: 'search' },
    h('input', {
      ...plain,
      id: 'search',
      'aria-label': 'Search',
      placeholder: 'Search',
      value: app.place.search,
      oninput: (event: Event) => app.go({ search: typed(event) }, 'replace'),
    }),
    app.place.view !== 'nodes' &&
      h('input', {
        ...plain,
        list: 'namespaces',
        'aria-label': 'Namespace',
        placeholder: 'Namespace',
        value: app.place.namespace,
        onchange: (event: Event) => app.go({ namespace: typed(event).trim().toLowerCase() }),
      }),
    h('datalist', { id: 'namespaces' }, ...suggestions),
  );
}

export function listPane(app: App): Tag {
  const hint = (keys: string, action: string): Tag => h('span', {}, h('kbd', {}, keys), ` ${action}`);
  return h(
    'aside',
    {},
    filters(app),
    app.listing.data && stateFilters(app),
    app.rows.length === 0 && emptiness(app),
    listbox(app),
    h('footer.quiet', {}, hint('/', 'search'), hint('j k', 'move'), hint('1 2 3', 'views'), hint('esc', 'back')),
  );
}
