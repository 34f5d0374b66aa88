import type { PolicyState } from '../src/replies.ts';
import { h, type Child, type Tag } from './dom.ts';
import { STATES } from './wording.ts';

export function badge(state: PolicyState, label = STATES[state]): Tag {
  return h('span.badge', { 'data-state': state }, label);
}

export function card(title: string, aside: Child, ...content: Child[]): Tag {
  const header = h('header', {}, h('h2', {}, title), h('span.quiet', {}, aside));
  return h('section.card', { 'aria-label': title }, header, ...content);
}

export function tiles(...figures: [label: string, value: string, state?: PolicyState | false][]): Tag {
  const tile = ([label, value, state]: (typeof figures)[number]): Tag =>
    h('div', { 'data-state': state }, h('dt', {}, label), h('dd', {}, value));
  return h('dl.tiles', {}, ...figures.map(tile));
}

export function table(headings: string[], rows: Child[][]): Tag {
  const head = h('tr', {}, ...headings.map((heading) => h('th', { scope: 'col' }, heading)));
  const body = rows.map((cells) => h('tr', {}, ...cells.map((cell) => h('td', {}, cell))));
  return h('div.table', {}, h('table', {}, h('thead', {}, head), h('tbody', {}, ...body)));
}

/** Takes the place of something that is empty or cannot be shown. */
export function notice(title: string, ...words: Child[]): Tag {
  return h('div.notice', {}, h('h2', {}, title), h('p', {}, ...words));
}

export function loading(): Tag {
  return h('div.loading', { role: 'status', 'aria-label': 'Loading' }, h('i'), h('i'), h('i'));
}
