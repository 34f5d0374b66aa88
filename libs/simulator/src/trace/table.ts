import { CsvError, parse } from 'csv-parse/sync';
import { InputError } from '../input-error.ts';
import { isNumber } from './numbers.ts';
import { isDateTime } from './time-text.ts';

const SEPARATORS = ['\t', ';', '|', ',', ' '];
const SAMPLE_LINES = 200;
const LONGEST_LINE = 10_000;

export interface Row {
  cells: string[];
  line: number;
}

/** Spreadsheets mark text that must not be converted as 'text or ="text". */
function unwrap(cell: string): string {
  return cell
    .trim()
    .replace(/^="(.*)"$|^'(.*?)'?$/, '$1$2')
    .trim();
}

function split(text: string, separator: string): Row[] {
  const rows: Row[] = [];
  parse(text, {
    delimiter: separator,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    ltrim: separator !== ' ' && separator !== '\t',
    max_record_size: LONGEST_LINE,
    on_record(record: string[], { lines }) {
      const cells = record.map(unwrap).filter((cell) => cell !== '' || separator !== ' ');
      if (cells.some(Boolean) && !cells[0]?.startsWith('#')) rows.push({ cells, line: lines });
      return null;
    },
  });
  return rows;
}

export function isFigure(cell: string): boolean {
  return isNumber(cell) || isDateTime(cell);
}

function rowsOfFigures(sample: string[], separator: string): number {
  return sample.filter(
    (line) => line.split(separator).filter((cell) => isFigure(unwrap(cell).replaceAll('"', ''))).length >= 2,
  ).length;
}

/** The separator that cuts most lines into a time and a number. A comma may be a decimal mark, so others go first. */
function separatorOf(text: string): string {
  const sample = text.split('\n', SAMPLE_LINES).map((line) => line.slice(0, LONGEST_LINE));
  const scores = SEPARATORS.map((separator) => rowsOfFigures(sample, separator));
  const best = Math.max(...scores);
  return SEPARATORS[scores.findIndex((score) => score > 0 && score >= best / 2)] ?? ',';
}

/** The rows of a delimited file, without empty rows and comments. */
export function readTable(text: string): { rows: Row[]; separator: string } {
  const separator = separatorOf(text);
  try {
    return { rows: split(text, separator), separator };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause =
      error.code === 'CSV_MAX_RECORD_SIZE' ? `a row is longer than ${String(LONGEST_LINE)} characters, or a` : 'a';
    throw new InputError(`${cause} quote at or before this line is not closed`, Number(error.lines));
  }
}
