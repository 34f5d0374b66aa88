import { InputError, quote } from '../input-error.ts';
import { isNumber, type Cell } from './numbers.ts';
import { isFigure, type Row } from './table.ts';
import { isDateTime, isTimeOfDay } from './time-text.ts';

const TIME_NAME = /^_?(time ?stamp|time|date ?time|date|epoch|ts)\b/i;
const MISSING = /^(|nan|null|none|undefined|n\/?a|#n\/a|-|–|—)$/i;

export interface Columns {
  times: Cell[];
  values: Cell[];
  notes: string[];
}

interface Layout {
  /** Two columns when the date and the time of day are apart. */
  time: number[];
  value: number;
  header: Row | undefined;
}

export function isMissing(text: string): boolean {
  return MISSING.test(text);
}

function isData({ cells }: Row): boolean {
  return cells.filter(isFigure).length >= 2;
}

function timeColumns({ cells }: Row, names: string[]): number[] {
  const dated = cells.findIndex((cell) => !isNumber(cell) && isDateTime(cell));
  if (dated >= 0)
    return isTimeOfDay(cells[dated + 1] ?? '') && !cells[dated]?.includes(':') ? [dated, dated + 1] : [dated];
  const named = names.findIndex((name) => TIME_NAME.test(name));
  return [named >= 0 ? named : cells.findIndex(isNumber)];
}

function valueColumn(first: Row, names: string[], time: number[], wanted: string | undefined): number {
  const named = names.findIndex((name) => name.toLowerCase() === (wanted ?? 'arrivals').toLowerCase());
  if (named >= 0) return named;
  const numeric = first.cells.flatMap((cell, index) => (isNumber(cell) && !time.includes(index) ? index : []));
  if (wanted !== undefined && numeric.includes(Number(wanted) - 1)) return Number(wanted) - 1;
  if (wanted === undefined && numeric.length === 1) return numeric[0] ?? 0;
  const choices = numeric.slice(0, 10).map((index) => (names[index] ? quote(names[index]) : String(index + 1)));
  const cause =
    wanted === undefined ? 'it is not clear which column holds the arrivals' : `there is no column ${quote(wanted)}`;
  throw new InputError(`${cause}; pass --column with one of: ${choices.join(', ')}`, first.line);
}

function layoutOf(rows: Row[], column: string | undefined): Layout {
  // A title may hold figures too, so the data begins where two rows in a row do.
  const start = rows.findIndex((row, index) => isData(row) && isData(rows[index + 1] ?? row));
  const first = rows[start] ?? rows.find(isData);
  if (!first) {
    const problem = 'no row has both a time and a number; write rows such as 2027-01-31T10:00:00Z,120';
    throw new InputError(problem, (rows[1] ?? rows[0])?.line);
  }
  const before = rows.slice(0, rows.indexOf(first));
  const header =
    before.findLast(({ cells }) => cells.some((cell) => TIME_NAME.test(cell)) && !cells.some(isFigure)) ??
    before.findLast(({ cells }) => !cells.some(isFigure));
  const names = (header?.cells.length ?? 0) > 1 ? (header?.cells ?? []) : [];
  const time = timeColumns(first, names);
  return { time, value: valueColumn(first, names, time, column), header };
}

/** An unquoted decimal comma in a comma-separated file would otherwise be read as its whole part. */
function checkWidth({ cells, line }: Row, { header, value }: Layout): void {
  if (header?.cells.length !== value + 1 || !isNumber(cells[value + 1] ?? '')) return;
  throw new InputError('this row has more cells than the header; put quotes round numbers that hold a comma', line);
}

/** Picks the times and the arrivals out of a table that may have titles, other columns and a total at the end. */
export function pickColumns(rows: Row[], column: string | undefined): Columns {
  const layout = layoutOf(rows, column);
  const { header } = layout;
  const timeOf = ({ cells }: Row): string => layout.time.map((index) => cells[index] ?? '').join(' ');
  const body = rows.filter(({ line, cells }) => line > (header?.line ?? 0) && cells.join() !== header?.cells.join());
  const end = body.findLastIndex((row) => /^\d/.test(timeOf(row)) || isFigure(timeOf(row)));
  const begin = body.findIndex((row) => isFigure(timeOf(row)) || isNumber(row.cells[layout.value] ?? ''));
  const columns: Columns = { times: [], values: [], notes: [] };
  for (const row of body.slice(begin, end + 1)) {
    checkWidth(row, layout);
    columns.times.push({ text: timeOf(row), line: row.line });
    columns.values.push({ text: row.cells[layout.value] ?? '', line: row.line });
  }
  const footer = body[end + 1];
  if (footer) columns.notes.push(`line ${String(footer.line)} and any after it have no time, and were left out`);
  return columns;
}
