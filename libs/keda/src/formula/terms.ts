/** A piece of CEL. `nil` goes wherever a number does. */
export interface Term {
  cel: string;
  type: 'number' | 'boolean' | 'list';
  /** How tightly it binds, so that it is bracketed only where it must be. */
  rank: number;
  /** For a list that is written out. */
  items?: Term[];
  /** For a literal number. */
  value?: number;
}

export const RANKS = { choice: 0, or: 1, and: 2, relation: 3, sum: 4, product: 5, prefix: 6, atom: 7 };

export function atom(cel: string, type: Term['type'] = 'number'): Term {
  return { cel, type, rank: RANKS.atom };
}

/** Every number is a double, because in expr 1 / 2 is a half and in CEL it is 0. */
export function literal(value: number): Term {
  return { ...atom(/^\d+$/.test(String(value)) ? `${String(value)}.0` : String(value)), value };
}

export function atLeast(rank: number, term: Term): string {
  return term.rank < rank ? `(${term.cel})` : term.cel;
}

/** A left-associative operator. */
export function joined(symbol: string, rank: number, terms: readonly Term[], type: Term['type'] = 'number'): Term {
  const leftRank = rank === RANKS.relation ? rank + 1 : rank;
  return {
    cel: terms.map((term, at) => atLeast(at === 0 ? leftRank : rank + 1, term)).join(` ${symbol} `),
    type,
    rank,
  };
}

export function called(name: string, args: readonly Term[]): Term {
  return atom(`${name}(${args.map(({ cel }) => cel).join(', ')})`);
}

export function choice(condition: Term, then: Term, otherwise: Term): Term {
  const cel = `${atLeast(RANKS.or, condition)} ? ${atLeast(RANKS.or, then)} : ${otherwise.cel}`;
  return { cel, type: then.type, rank: RANKS.choice };
}
