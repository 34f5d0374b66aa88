import { celFunc, CelScalar, isCelList, type CelFunc } from '@bufbuild/cel';
import { clamp } from '../basics/counts.ts';

const { DOUBLE, DYN, INT } = CelScalar;
const MAX_ARGUMENTS = 8;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '_+_': (a, b) => a + b,
  '_-_': (a, b) => a - b,
  '_*_': (a, b) => a * b,
  '_/_': (a, b) => a / b,
  '_%_': (a, b) => a % b,
};

function numberOf(value: unknown): number {
  if (typeof value === 'number' || typeof value === 'bigint') return Number(value);
  throw new TypeError(value === null ? 'an argument is null' : 'an argument is not a number');
}

function numeric(name: string, arity: number, compute: (...values: number[]) => number): CelFunc {
  const parameters = Array.from({ length: arity }, () => DYN);
  return celFunc(name, parameters, DOUBLE, (...values) =>
    compute(...values.flatMap((value) => (isCelList(value) ? [...value] : [value])).map(numberOf)),
  );
}

/** What formulas have beyond standard CEL, which would refuse `queue * 2` for mixing a double with an int. */
export const FUNCTIONS: CelFunc[] = [
  ...Object.entries(ARITHMETIC).flatMap(([operator, compute]) => [
    celFunc(operator, [DOUBLE, INT], DOUBLE, (a, b) => compute(a, Number(b))),
    celFunc(operator, [INT, DOUBLE], DOUBLE, (a, b) => compute(Number(a), b)),
  ]),
  celFunc('_%_', [DOUBLE, DOUBLE], DOUBLE, (a, b) => a % b),
  ...Array.from({ length: MAX_ARGUMENTS }, (_, index) => [
    numeric('min', index + 1, Math.min),
    numeric('max', index + 1, Math.max),
  ]).flat(),
  numeric('abs', 1, Math.abs),
  numeric('ceil', 1, Math.ceil),
  numeric('floor', 1, Math.floor),
  numeric('round', 1, Math.round),
  numeric('sqrt', 1, Math.sqrt),
  numeric('clamp', 3, clamp),
  celFunc('coalesce', [DYN, DYN], DYN, (value, otherwise) => value ?? otherwise),
];
