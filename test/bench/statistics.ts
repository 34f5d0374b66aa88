export interface Spread {
  median: number;
  p99: number;
}

export function quantile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * samples.length) - 1)] ?? NaN;
}

export function spreadOf(samples: readonly number[]): Spread {
  return { median: quantile(samples, 0.5), p99: quantile(samples, 0.99) };
}

/** Three significant digits, without an exponent. */
export function figure(value: number): string {
  return value.toLocaleString('en-US', {
    maximumSignificantDigits: value >= 1000 ? 6 : 3,
    maximumFractionDigits: 3,
    roundingPriority: 'lessPrecision',
  });
}

/** Prints a Markdown table, so that it can go into the docs as it is. */
export function printTable(title: string, head: string[], rows: (string | number)[][]): void {
  const line = (cells: (string | number)[]): string =>
    `| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell >= 1000 ? Math.round(cell) : cell) : cell)).join(' | ')} |`;
  console.log([`\n${title}\n`, line(head), line(head.map(() => '---')), ...rows.map(line)].join('\n'));
}
