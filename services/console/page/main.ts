import type { Detail, Listing } from '../src/replies.ts';
import type { App } from './app.ts';
import { render } from './dom.ts';
import { createFeed } from './feed.ts';
import { handleKey } from './keyboard.ts';
import { revealSelection } from './list.ts';
import { hrefOf, placeAt, policyOf, type Place } from './place.ts';
import { createSampleBook } from './samples.ts';
import { findRows, standingOf } from './search.ts';
import { shell } from './shell.ts';

// Not a cookie: those of localhost are sent to every port, and so to every other port-forward.
const TOKEN_KEY = 'tideline-token';
const token = (): string | null => sessionStorage.getItem(TOKEN_KEY);
const root = document.getElementById('app') as HTMLElement;
let book = createSampleBook();
let revealing = true;

const app: App = {
  place: placeAt(location.search),
  listing: createFeed<Listing>({ token, timeoutMs: 60_000, refreshMs: (data) => data.refreshMs, onChange: sift }),
  detail: createFeed<Detail>({ token, timeoutMs: 15_000, refreshMs: () => 1000, onChange: takeSample }),
  found: [],
  rows: [],
  samples: [],
  hasToken: token() !== null,
  go(change, mode = 'push') {
    const place = { ...app.place, ...change };
    const moved = hrefOf(place) !== hrefOf(app.place);
    arriveAt(place);
    if (moved) history[`${mode}State`](null, '', hrefOf(place));
  },
  signIn(given) {
    if (given) sessionStorage.setItem(TOKEN_KEY, given);
    else sessionStorage.removeItem(TOKEN_KEY);
    app.hasToken = Boolean(given);
    book = createSampleBook();
    for (const feed of [app.listing, app.detail]) feed.follow(undefined);
    arriveAt(app.place);
  },
  draw() {
    render(root, shell(app));
    if (document.activeElement === document.body) document.getElementById('token')?.focus();
  },
};

function takeSample(): void {
  if (app.detail.data && !app.detail.refusal) app.samples = book.add(app.detail.data);
  app.draw();
}

function sift(): void {
  app.found = findRows(app.listing.data?.rows ?? [], app.place);
  const { state, view } = app.place;
  app.rows = app.found.filter((row) => !state || standingOf(row, view) === state);
  app.draw();
  if (!revealing || !app.listing.data) return;
  revealing = false;
  revealSelection(app);
}

function arriveAt(place: Place): void {
  const policy = place.policy ? policyOf(place.policy) : undefined;
  [app.place, app.cursorAtMs, revealing] = [place, undefined, true];
  document.title = policy ? `${policy.name} · Tideline` : 'Tideline';
  // Pools belong to no namespace.
  const namespace = place.view === 'nodes' ? '' : place.namespace;
  app.listing.follow(`api/policies?${new URLSearchParams({ namespace }).toString()}`);
  app.detail.follow(policy && `api/policy?${new URLSearchParams(policy).toString()}`);
  sift();
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest('a');
  if (!link || link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  app.go(placeAt(link.search));
}

root.addEventListener('click', followLink);
addEventListener('keydown', (event) => handleKey(app, event));
addEventListener('popstate', () => arriveAt(placeAt(location.search)));
addEventListener('resize', app.draw);
arriveAt(app.place);
