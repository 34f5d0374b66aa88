// Scaling quality on a folder of traces: maxWait, with its defaults, against an HPA that is tuned in hindsight.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { demandOf, GAIN_NOTE, readTrace, simulate } from '@tideline/simulator';
import { formatSetting, scoreOf, SETTINGS, verdictOf, type Result, type Score } from './scores.ts';

const USAGE = 'usage: npm run bench:quality -- FOLDER [--quick] [--json]';

function readArguments(): { folder: string; quick: boolean; json: boolean } {
  const flag = { type: 'boolean', default: false } as const;
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { quick: flag, json: flag } });
  if (positionals.length !== 1) throw new Error('name one folder of .csv traces');
  return { folder: resolve(process.env.INIT_CWD ?? '', positionals[0] ?? ''), ...values };
}

function fail(message: string, status: number): never {
  console.error(`error: ${message}`);
  process.exit(status);
}

function orExit<Value>(status: number, context: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    return fail(`${context}: ${(error as Error).message}`, status);
  }
}

const { folder, quick, json } = orExit(2, USAGE, readArguments);
const files = orExit(1, folder, () => readdirSync(folder)).filter((name) => name.endsWith('.csv'));
if (files.length === 0) fail(`${folder} has no .csv files`, 1);
const traces = files.sort().map((name) => ({
  name: basename(name, '.csv'),
  demand: orExit(1, name, () => demandOf(readTrace(readFileSync(join(folder, name))), { speed: 1 })),
}));

const results: Result[] = [];
for (const setting of quick ? SETTINGS.slice(0, 1) : SETTINGS) {
  const scores: Score[] = [];
  for (const { name, demand } of traces) {
    console.error(`${name}: wait ${setting.maxWaitSeconds}s, start-up ${setting.startupSeconds}s`);
    scores.push(scoreOf(name, await simulate(demand, { ...setting, compare: ['arrivalRate', 'backlog'] })));
  }
  const result = { ...setting, scores, verdict: verdictOf(scores) };
  results.push(result);
  if (!json) console.log(`${formatSetting(result)}\n`);
}
console.log(json ? JSON.stringify(results, undefined, 2) : GAIN_NOTE);
