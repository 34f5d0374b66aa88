import { formulaCompiler, prepare } from '@tideline/scaling/formula';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { Untranslatable } from '../gap.ts';
import { signalInCel, toCel } from './to-cel.ts';

const VALUES = { a: 7, b: 2, down: null, 'my-queue': 3, replicas: 11 };
const variables = new Map(Object.keys(VALUES).map((name) => [name, signalInCel(name)]));

function evaluate(formula: string) {
  const inputs = {
    signals: new Map(Object.entries(VALUES)),
    schedules: new Map(),
    replicas: 0,
    readyReplicas: 0,
    nowMs: 0,
  };
  return formulaCompiler()(toCel(formula, { variables })).evaluate(inputs);
}

beforeAll(() => prepare({ signals: [{ formula: '1' }] }));

describe('a formula in expr', () => {
  it.each([
    ['(a + b) / 2', 4.5],
    ['1 / 2 + 1_000 + .5 + 1e2', 1101],
    ['a - (b - 1) - -b', 8],
    ['-b ** 2 + b ^ 3 + 9 ** 0.5', 7],
    ['a % 4', 3],
    ['a > 2 ? (b > 5 ? 1 : 2) : 3', 2],
    ['a < 1 ? 1 : a < 5 ? 2 : 3', 3],
    ['a > 1 and not (b == 2) or a in [6, 7] ? 1 : 0', 1],
    ['if a > 9 { 1 } else if a > 5 { 2 } else { 3 }', 2],
    ['down ?? down ?? b', 2],
    ['(down ?? 4) + (a ?? 0)', 11],
    ['down == nil ? a : down', 7],
    ['down', null],
    ['count([a, b, 1], {# > 1}) > 1 ? 5 : 0', 5],
    ['sum(map([a, b], # * 2)) + mean([a, b]) + len([a])', 23.5],
    ['all([a, b], # > 1) && none([a], # > 9) && one([a, b], # > 5) && any([b], # == 2) ? 1 : 0', 1],
    ['max(a, b, 1) + min([a, b]) + float(int(a / b)) + ceil(0.2) + abs(-1)', 14],
    ['let total = a + b; total * total // squared', 81],
    ['$env["my-queue"] + replicas', 14],
  ])('%s gives %s', (formula, expected) => {
    expect(evaluate(formula)).toBe(expected);
  });

  it.each([
    ['a +', 'found the end, at character 4'],
    ['a b', 'expected an operator'],
    ['c + 1', 'c is not one of the names'],
    ['median([a, b])', 'the function median'],
    ['a > b', 'must be a number'],
    ['a ? 1 : 2', 'with these operands'],
    ['a ** b', 'exponent'],
    ['"text"', 'expected a number'],
    ['1..3', 'not supported'],
    ['a | abs()', '"|" is not supported'],
    [`${'('.repeat(500)}a${')'.repeat(500)}`, 'nested too deeply'],
    [`${'let a = a * a; '.repeat(20)}a`, 'longer than 1024'],
    [`a${'+a'.repeat(2000)}`, 'longer than 1024'],
  ])('is refused: %#', (formula, expected) => {
    expect(() => evaluate(formula)).toThrow(Untranslatable);
    expect(() => evaluate(formula)).toThrow(expected);
  });

  it('keeps the value of any arithmetic, however it is bracketed', async () => {
    const apply = {
      '+': (x: number, y: number) => x + y,
      '-': (x: number, y: number) => x - y,
      '*': (x: number, y: number) => x * y,
      '/': (x: number, y: number) => x / y,
    };
    const { term } = fc.letrec<{ term: [string, number] }>((tie) => ({
      term: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom<[string, number]>(['a', 7], ['b', 2], ['3', 3]),
        tie('term').map(([text, value]): [string, number] => [`-(${text})`, -value]),
        fc
          .tuple(tie('term'), fc.constantFrom('+', '-', '*', '/'), tie('term'))
          .map(([x, symbol, y]): [string, number] => [`(${x[0]}) ${symbol} (${y[0]})`, apply[symbol](x[1], y[1])]),
      ),
    }));
    await fc.assert(
      fc.property(term, ([text, value]) => void expect(evaluate(text)).toBe(value)),
      { seed: 8, numRuns: 200 },
    );
  });
});
