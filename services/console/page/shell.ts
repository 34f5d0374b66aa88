import type { App } from './app.ts';
import { detailPane } from './detail.ts';
import { h, type Child, type Tag } from './dom.ts';
import { isPassing } from './feed.ts';
import { listPane } from './list.ts';
import { overview } from './overview.ts';
import { hrefOf } from './place.ts';
import { titleOf } from './refusals.ts';
import { signIn } from './sign-in.ts';
import { counted, figure } from './wording.ts';

export const TABS = [
  { view: '', label: 'Policies' },
  { view: 'nodes', label: 'Node pools' },
  { view: 'shadow', label: 'KEDA shadow' },
];

function tabs({ place }: App): Tag {
  const links = TABS.map(({ view, label }) => {
    const href = hrefOf({ ...place, view, state: '', search: '', policy: '' });
    return h('a', { href, 'aria-current': view === place.view && 'page' }, label);
  });
  return h('nav', { 'aria-label': 'Views' }, ...links);
}

function warningOf({ listing: { data } }: App): string {
  if (data?.truncated) return `Only the first ${figure(data.rows.length)} policies are listed. Choose a namespace.`;
  const silent = data?.unreachableObservers ?? [];
  if (silent.length === 0) return '';
  return `Some policies are missing, because ${counted(silent.length, 'observer')} did not answer: ${silent.join(', ')}.`;
}

export function shell(app: App): Child[] {
  const { listing, detail, place } = app;
  const brand = h('span.brand', {}, h('img', { src: 'logo.svg', alt: '' }), 'Tideline');
  const refusals = [listing.refusal, detail.refusal].filter((refusal) => refusal !== undefined);
  if (refusals.some(({ code }) => code === 'Unauthenticated')) return [h('header.top', {}, brand), false, signIn(app)];

  const lost = refusals.find(isPassing);
  const waiting = !listing.data && !listing.refusal;
  const [state, connection] = lost
    ? ['failing', 'Reconnecting']
    : waiting
      ? ['pending', 'Loading']
      : ['steady', 'Live'];
  const warning = lost ? `${titleOf(lost)}. Trying again; what you see may be out of date.` : warningOf(app);
  return [
    h(
      'header.top',
      {},
      brand,
      tabs(app),
      h('span.connection', { role: 'status', 'data-state': state }, connection),
      app.hasToken && h('button', { onclick: () => app.signIn() }, 'Sign out'),
    ),
    warning !== '' && h('p.banner', { role: 'alert' }, warning),
    h(
      'div.panes',
      { 'data-open': place.policy !== '' },
      listPane(app),
      h('main', { id: 'main', tabindex: -1 }, place.policy ? detailPane(app) : overview(app)),
    ),
  ];
}
