import { writeFileSync } from 'node:fs';
import { figure, type Spread } from './statistics.ts';

const [LEFT, TOP, ROW, DECADE] = [220, 50, 34, 105];
const TICKS = ['1 ms', '10 ms', '100 ms', '1 s', '10 s'];

/** Reaction times on a logarithmic axis: a dot at the median, and a line to the 99th percentile. */
export function writeChart(path: string, rows: [name: string, spread: Spread][]): void {
  const x = (ms: number): string => (LEFT + DECADE * Math.log10(Math.max(1, ms))).toFixed(1);
  const bottom = TOP + ROW * rows.length;
  const grid = TICKS.map((label, index) => {
    const at = x(10 ** index);
    return `<path d="M${at} ${TOP}V${bottom}" stroke="#d0d7de"/><text x="${at}" y="${bottom + 18}" text-anchor="middle">${label}</text>`;
  });
  const marks = rows.map(([name, { median, p99 }], index) => {
    const y = TOP + ROW * (index + 0.5);
    const label = median < 1000 ? `${figure(median)} ms` : `${figure(median / 1000)} s`;
    return `<text x="${LEFT - 12}" y="${y + 4}" text-anchor="end">${name}</text>
<path d="M${x(median)} ${y}H${x(p99)}" stroke="#0969da" stroke-width="2"/><circle cx="${x(median)}" cy="${y}" r="5" fill="#0969da"/>
<text x="${x(p99)}" y="${y + 4}" dx="10" font-weight="600">${label}</text>`;
  });
  const title = 'From a push to the new replica count: median, with a line to the 99th percentile';
  writeFileSync(
    path,
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 ${bottom + 32}" font-family="sans-serif" font-size="13" fill="#1f2328" role="img">
<title>${title}</title><rect width="100%" height="100%" fill="#fff"/><text x="16" y="26" font-weight="600">${title}</text>
${[...grid, ...marks].join('\n')}
</svg>
`,
  );
}
