// The long fault run: npm run test:faults -- [--seed N] [--faults N] [--policies N]
import { mkdirSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { repoPath } from '../stack/index.ts';
import { runFaults } from './run.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    faults: { type: 'string', default: '100' },
    policies: { type: 'string', default: '200' },
  },
});

function whole(name: keyof typeof values, least: number): number {
  const number = Number(values[name]);
  if (Number.isInteger(number) && number >= least) return number;
  console.error(`--${name}: give a whole number of at least ${least}`);
  return process.exit(2);
}

const settings = { seed: whole('seed', 0), faults: whole('faults', 0), policies: whole('policies', 20) };
const say = (line: string): void => console.error(`${new Date().toISOString()} ${line}`);
const run = await runFaults({ ...settings, say });
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

console.log(`Seed ${settings.seed}, ${settings.policies} policies`);
console.log(`Faults: ${[...run.faults].map(([kind, count]) => `${count} × ${kind}`).join(', ')}`);
console.log(`Checked: ${[...run.checked].map(([unit, count]) => `${count} ${unit}`).join(', ')}`);
console.log(`Violations: ${run.violations.length}`);
console.log(
  `Converged: ${run.unsettled.length === 0 ? `${seconds(run.convergedAfterMs)} after the last fault` : 'no'}`,
);
for (const line of [...run.violations, ...run.unsettled]) console.log(`  ${line}`);
if (run.violations.length + run.unsettled.length === 0) process.exit(0);

const folder = repoPath('.cache/faults', `seed-${settings.seed}`);
mkdirSync(folder, { recursive: true });
for (const [name, log] of run.logs) writeFileSync(`${folder}/${name}.log`, log);
console.log(`The services' logs are in ${folder}`);
process.exit(1);
