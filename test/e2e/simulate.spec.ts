import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runCli, tempDir } from '../stack/index.ts';

const dir = tempDir('simulate');
const trace = join(dir, 'orders.csv');
const rows = Array.from(
  { length: 600 },
  (_, minute) => `${1_800_000_000 + minute * 60},${900 - 600 * Math.cos(minute / 90)}`,
);
writeFileSync(trace, ['timestamp,arrivals', ...rows].join('\n'));

it('prints JSON with the comparison, and writes a report that needs nothing else', async () => {
  const html = join(dir, 'report.html');
  const { code, stdout } = await runCli(['simulate', '--trace', trace, '--json', '--html', html]);
  const result = JSON.parse(stdout) as {
    cost: number;
    onTime: number;
    hpa: { arrivalRate: { best: { onTime: number } } };
  };
  expect(code).toBe(0);
  expect(result).toMatchObject({ model: { speed: 1, startupSeconds: 60, maxWaitSeconds: 10 }, seconds: 36_000 });
  expect(result.onTime).toBeGreaterThan(0.99);
  expect(result.hpa.arrivalRate.best.onTime).toBeGreaterThanOrEqual(0.99);
  const report = readFileSync(html, 'utf8');
  expect(report.match(/<svg/g)).toHaveLength(3);
  expect(report).toContain(`<td>${result.cost.toFixed(2)}</td>`);
  expect(report).not.toMatch(/https?:|src=|href=/);
});

it('exits 1 for a bad trace, naming the line, and 2 for a wrong call', async () => {
  const bad = await runCli(['simulate', '--trace', '-'], { input: '0,1\n60,2\n120,x\n' });
  expect(bad).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('standard input: line 3') as string,
  });
  const wrong = await runCli(['simulate', '--trace', trace, '--startup', '60']);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('--startup takes') as string });
});
