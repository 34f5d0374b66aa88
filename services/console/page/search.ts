import type { Row } from '../src/replies.ts';
import type { Place } from './place.ts';
import { STATES } from './wording.ts';

function inView(row: Row, view: string): boolean {
  if (view === 'nodes') return row.kind === 'NodeScaler';
  return view !== 'shadow' || row.shadow !== undefined;
}

export function differs({ shadow }: Row): boolean {
  return shadow !== undefined && shadow.kedaCount !== shadow.tidelineCount;
}

/** The states that a view tells apart, with their labels. */
export function labelsOf(view: string): Record<string, string> {
  return view === 'shadow' ? { differs: 'Differs', agrees: 'Agrees', failing: STATES.failing } : STATES;
}

export function standingOf(row: Row, view: string): string {
  if (view !== 'shadow' || row.state === 'failing') return row.state;
  return differs(row) ? 'differs' : 'agrees';
}

/** Every word must occur in the namespace, name, kind or target, in any letter case. */
export function findRows(rows: Row[], { view, search }: Place): Row[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return rows.filter((row) => {
    if (!inView(row, view)) return false;
    const text = words.length > 0 ? `${row.namespace}/${row.name} ${row.kind} ${row.target}`.toLowerCase() : '';
    return words.every((word) => text.includes(word));
  });
}
