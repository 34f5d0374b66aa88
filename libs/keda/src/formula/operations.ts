import { atLeast, atom, called, choice, joined, literal, RANKS, type Term } from './terms.ts';

/** Gives undefined for arguments that it does not take. */
export type Operation = (args: Term[]) => Term | undefined;

const MAX_EXPONENT = 8;

const all = (args: readonly Term[], type: Term['type']): boolean => args.every((term) => term.type === type);

export function numeric(count: number, build: (...args: Term[]) => Term | undefined): Operation {
  return (args) => (args.length === count && all(args, 'number') ? build(...args) : undefined);
}

function infix(symbols: string, rank: number, takes: Term['type'], gives: Term['type']): [string, Operation][] {
  return symbols
    .split(' ')
    .map((symbol) => [symbol, (args) => (all(args, takes) ? joined(symbol, rank, args, gives) : undefined)]);
}

function prefixed(symbol: string, term: Term): Term {
  return { cel: symbol + atLeast(RANKS.atom, term), type: term.type, rank: RANKS.prefix };
}

// CEL has no power function.
function power(base: Term, { value }: Term): Term | undefined {
  if (value === 0.5) return called('sqrt', [base]);
  if (value === undefined || !Number.isInteger(value) || value > MAX_EXPONENT) return undefined;
  return value === 0 ? literal(1) : joined('*', RANKS.product, Array<Term>(value).fill(base));
}

/** Over numbers, given one by one or in lists. */
function aggregate(build: (numbers: Term[]) => Term): Operation {
  return (args) => {
    const numbers = args.flatMap((term) => term.items ?? term);
    return numbers.length > 0 && all(numbers, 'number') ? build(numbers) : undefined;
  };
}

const sum = (terms: Term[]): Term => joined('+', RANKS.sum, terms);
const listed = (items: Term[]): Term => ({ ...atom(`[${items.map(({ cel }) => cel).join(', ')}]`, 'list'), items });

export function listOfTerms(items: Term[]): Term | undefined {
  return items.length > 0 && items.every(({ type }) => type !== 'list') ? listed(items) : undefined;
}

function overTruths(build: (truths: Term[]) => Term): Operation {
  return ([list, extra]) => (list?.items && !extra && all(list.items, 'boolean') ? build(list.items) : undefined);
}

const any = (truths: Term[]): Term => joined('||', RANKS.or, truths, 'boolean');
const count = (truths: Term[]): Term => sum(truths.map((truth) => choice(truth, literal(1), literal(0))));
const equality = (symbol: string): Operation => {
  return (args) =>
    all(args, 'number') || all(args, 'boolean') ? joined(symbol, RANKS.relation, args, 'boolean') : undefined;
};

/** Functions whose second argument is applied to each item of the first. They get the list of its results. */
export const WITH_PREDICATE = ['count', 'any', 'all', 'none', 'one', 'map', 'sum'];

export const OPERATIONS: ReadonlyMap<string, Operation> = new Map<string, Operation>([
  ...infix('* / %', RANKS.product, 'number', 'number'),
  ...infix('< <= > >=', RANKS.relation, 'number', 'boolean'),
  ...infix('&&', RANKS.and, 'boolean', 'boolean'),
  ...infix('||', RANKS.or, 'boolean', 'boolean'),
  ...['abs', 'ceil', 'floor', 'round'].map((name): [string, Operation] => [name, numeric(1, (x) => called(name, [x]))]),
  ...['min', 'max'].map((name): [string, Operation] => [
    name,
    aggregate((numbers) => called(name, numbers.length > 8 ? [listed(numbers)] : numbers)),
  ]),
  ...Object.entries<Operation>({
    '+': (args) => (all(args, 'number') ? sum(args) : undefined),
    '-': (args) =>
      numeric(1, (x) => prefixed('-', x))(args) ?? numeric(2, (...both) => joined('-', RANKS.sum, both))(args),
    '!': ([x]) => (x?.type === 'boolean' ? prefixed('!', x) : undefined),
    '==': equality('=='),
    '!=': equality('!='),
    in: ([x, list]) =>
      x?.type === 'number' && list?.items ? joined('in', RANKS.relation, [x, list], 'boolean') : undefined,
    '**': numeric(2, power),
    '??': numeric(2, (...both) => called('coalesce', both)),
    '?:': ([condition, then, otherwise]) =>
      condition?.type === 'boolean' && then && otherwise && then.type === otherwise.type && !then.items
        ? choice(condition, then, otherwise)
        : undefined,
    float: numeric(1, (x) => x),
    int: numeric(1, (x) => called('double', [called('int', [x])])),
    sum: aggregate(sum),
    mean: aggregate((numbers) => joined('/', RANKS.product, [sum(numbers), literal(numbers.length)])),
    len: ([list, extra]) => (list?.items && !extra ? literal(list.items.length) : undefined),
    map: ([list]) => (list?.items ? list : undefined),
    count: overTruths(count),
    any: overTruths(any),
    all: overTruths((truths) => joined('&&', RANKS.and, truths, 'boolean')),
    none: overTruths((truths) => prefixed('!', any(truths))),
    one: overTruths((truths) => joined('==', RANKS.relation, [count(truths), literal(1)], 'boolean')),
  }),
]);
