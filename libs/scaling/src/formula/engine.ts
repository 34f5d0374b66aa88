import { celEnv, isCelError, parse, plan } from '@bufbuild/cel';
import { timestampFromMs } from '@bufbuild/protobuf/wkt';
import { FUNCTIONS } from './functions.ts';
import { survey } from './survey.ts';

const MAX_NESTING = 32;
const BUILT_IN = ['replicas', 'readyReplicas', 'now'];

export interface FormulaInputs {
  /** Null for a signal that has failed. */
  signals: Map<string, number | null>;
  schedules: Map<string, boolean>;
  replicas: number;
  readyReplicas: number;
  nowMs: number;
}

export interface Formula {
  signals: string[];
  schedules: string[];
  usesReplicas: boolean;
  usesTime: boolean;
  evaluate(inputs: FormulaInputs): number | null | Error;
}

const environment = celEnv({ funcs: FUNCTIONS });

function checkNesting(text: string): void {
  let depth = 0;
  for (const character of text) {
    if ('([{'.includes(character)) depth++;
    if (')]}'.includes(character)) depth = Math.max(0, depth - 1);
    if (depth > MAX_NESTING) throw new RangeError(`brackets may be nested only ${String(MAX_NESTING)} deep`);
  }
}

/** Throws for a formula that does not parse or may cost too much. */
export function compile(text: string): Formula {
  checkNesting(text);
  const { expr } = parse(text);
  const { variables, keys } = survey(expr);
  if (variables.has('signals') || variables.has('schedules')) {
    throw new RangeError('look up signals and schedules by a fixed name, as in signals["my-queue"]');
  }
  const run = plan(environment, expr);
  return {
    signals: [...keys.signals.union(variables.difference(new Set(BUILT_IN)))],
    schedules: [...keys.schedules],
    usesReplicas: variables.has('replicas') || variables.has('readyReplicas'),
    usesTime: variables.has('now'),
    evaluate({ nowMs, ...inputs }) {
      const result = run({ ...Object.fromEntries(inputs.signals), ...inputs, now: timestampFromMs(Math.floor(nowMs)) });
      if (isCelError(result)) return new Error(result.message);
      if (typeof result === 'number' || typeof result === 'bigint') return Number(result);
      return result === null ? null : new Error('its result is not a number');
    },
  };
}
