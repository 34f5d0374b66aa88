import type { Row } from '../src/replies.ts';
import type { Place } from './place.ts';

function inView(row: Row, view: string): boolean {
  if (view === 'nodes') return row.kind === 'NodeScaler';
  return view !== 'shadow' || row.shadow !== undefined;
}

export function differs({ shadow }: Row): boolean {
  return shadow !== undefined && shadow.kedaCount !== shadow.tidelineCount;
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
