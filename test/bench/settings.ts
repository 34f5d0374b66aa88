import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

export interface Settings {
  scenarios: string[];
  /** Samples of each reaction time. */
  rounds: number;
  /** How long a steady state is watched. */
  seconds: number;
  /** The largest fleet. The other sizes are a fifth and a tenth of it. */
  fleet: number;
  churnMinutes: number;
  /** Namespaces that come and go each minute. */
  churnRate: number;
  /** Where to write the chart of reaction times. */
  chart: string | undefined;
  /** The checkout that `compare` and `startup` measure beside this one. */
  against: string | undefined;
}

/** The scenarios that need another build. */
export const COMPARISONS = ['compare', 'startup'];

function builtCheckout(path: string): string {
  const checkout = resolve(process.env.INIT_CWD ?? '.', path);
  if (existsSync(resolve(checkout, 'dist/tideline.js'))) return checkout;
  throw new RangeError(`--against: ${checkout} has no dist/tideline.js; run npm run build there`);
}

export function readSettings(args: string[]): Settings {
  const text = (byDefault: string): { type: 'string'; default: string } => ({ type: 'string', default: byDefault });
  const options = {
    rounds: text('200'),
    seconds: text('30'),
    fleet: text('5000'),
    'churn-minutes': text('3'),
    'churn-rate': text('6'),
    chart: { type: 'string' },
    against: { type: 'string' },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  function multiple(name: Exclude<keyof typeof values, 'chart' | 'against'>, of: number): number {
    const number = Number(values[name]);
    if (number > 0 && number % of === 0) return number;
    throw new RangeError(`--${name}: give a positive multiple of ${of}`);
  }
  const comparison = positionals.find((name) => COMPARISONS.includes(name));
  if (comparison && !values.against) throw new RangeError(`${comparison}: name a checkout with --against`);
  return {
    scenarios: positionals,
    rounds: multiple('rounds', 1),
    seconds: multiple('seconds', 1),
    fleet: multiple('fleet', 10),
    churnMinutes: multiple('churn-minutes', 1),
    churnRate: multiple('churn-rate', 1),
    chart: values.chart,
    against: values.against && builtCheckout(values.against),
  };
}
