import { plainText } from './plain-text.ts';

/** Lines with aligned columns. The last cell of a row may be of any length. */
export function tableLines(rows: readonly (readonly string[])[], indent = ''): string[] {
  const cells = rows.map((row) => row.map(plainText));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return cells.map((row) =>
    (indent + row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ')).trimEnd(),
  );
}

/** A titled table after a blank line, or nothing when it has no rows. */
export function section(title: string, header: string[] | undefined, rows: string[][]): string[] {
  return rows.length === 0 ? [] : ['', title, ...tableLines(header ? [header, ...rows] : rows, '  ')];
}
