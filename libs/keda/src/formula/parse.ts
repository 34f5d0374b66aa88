import { mistake, tokensOf, type Token } from './tokens.ts';

/** A node of the syntax tree. Operators and `if` are calls, named by their symbol. */
export type Node = { position: number } & (
  | { type: 'number'; value: number }
  | { type: 'name'; name: string }
  | { type: 'list'; items: Node[] }
  | { type: 'call'; name: string; args: Node[] }
  | { type: 'let'; name: string; value: Node; body: Node }
);

interface Cursor {
  tokens: Token[];
  at: number;
  depth: number;
  end: Token;
}

const MAX_DEPTH = 24;
const SPELLINGS = new Map(Object.entries({ or: '||', and: '&&', not: '!', '^': '**' }));
// expr's own binding powers.
const POWERS = new Map(
  Object.entries({
    '||': 10,
    '&&': 15,
    '== != < <= > >= in': 20,
    '+ -': 30,
    '* / %': 60,
    '**': 100,
    '??': 500,
  }).flatMap(([symbols, power]) => symbols.split(' ').map((symbol) => [symbol, power] as const)),
);
const PREFIX_POWERS = new Map(Object.entries({ '!': 50, '-': 90, '+': 90 }));

const peek = ({ tokens, at, end }: Cursor): Token => tokens[at] ?? end;
const symbolOf = ({ text }: Token): string => SPELLINGS.get(text) ?? text;

function take(cursor: Cursor, text: string): boolean {
  const found = peek(cursor).text === text;
  if (found) cursor.at++;
  return found;
}

function unexpected(token: Token, wanted: string): Error {
  return mistake(`expected ${wanted} but found ${token.kind === 'end' ? 'the end' : `"${token.text}"`}`, token);
}

function expect(cursor: Cursor, text: string): void {
  if (!take(cursor, text)) throw unexpected(peek(cursor), `"${text}"`);
}

function enclosed(cursor: Cursor, closer: string): Node {
  const inner = expression(cursor);
  expect(cursor, closer);
  return inner;
}

function sequence(cursor: Cursor, closer: string): Node[] {
  const items: Node[] = [];
  while (!take(cursor, closer)) {
    items.push(take(cursor, '{') ? enclosed(cursor, '}') : expression(cursor));
    if (peek(cursor).text !== closer) expect(cursor, ',');
  }
  return items;
}

function named(cursor: Cursor, { text: name, position }: Token): Node {
  if (take(cursor, '(')) return { type: 'call', name, args: sequence(cursor, ')'), position };
  if (name !== '$env') return { type: 'name', name, position };
  expect(cursor, '[');
  const key = peek(cursor);
  if (key.kind !== 'string') throw unexpected(key, 'a quoted name');
  cursor.at++;
  expect(cursor, ']');
  return { type: 'name', name: key.text.slice(1, -1), position };
}

function operand(cursor: Cursor): Node {
  const token = peek(cursor);
  const { kind, text, position } = token;
  cursor.at++;
  const power = PREFIX_POWERS.get(symbolOf(token));
  if (power) return { type: 'call', name: symbolOf(token), args: [operation(cursor, power)], position };
  if (kind === 'number') return { type: 'number', value: Number(text.replaceAll('_', '')), position };
  if (kind === 'name' || text === '#') return named(cursor, token);
  if (text === '(') return enclosed(cursor, ')');
  if (text === '[') return { type: 'list', items: sequence(cursor, ']'), position };
  throw unexpected(token, 'a number, a name or a bracket');
}

function nested(cursor: Cursor, parse: () => Node): Node {
  if (++cursor.depth > 2 * MAX_DEPTH) throw mistake('it is nested too deeply', peek(cursor));
  const node = parse();
  cursor.depth--;
  return node;
}

function operation(cursor: Cursor, leastPower: number): Node {
  return nested(cursor, () => {
    let left = operand(cursor);
    for (;;) {
      const token = peek(cursor);
      const name = symbolOf(token);
      const power = POWERS.get(name) ?? -1;
      if (power < leastPower) return left;
      cursor.at++;
      const right = operation(cursor, name === '**' ? power : power + 1);
      left = { type: 'call', name, args: [left, right], position: token.position };
    }
  });
}

function block(cursor: Cursor): Node {
  expect(cursor, '{');
  return enclosed(cursor, '}');
}

function binding(cursor: Cursor, position: number): Node {
  const name = peek(cursor);
  if (name.kind !== 'name') throw unexpected(name, 'a name');
  cursor.at++;
  expect(cursor, '=');
  return { type: 'let', name: name.text, value: enclosed(cursor, ';'), body: expression(cursor), position };
}

function expression(cursor: Cursor): Node {
  return nested(cursor, () => {
    const { position } = peek(cursor);
    if (take(cursor, 'let')) return binding(cursor, position);
    if (take(cursor, 'if')) {
      const args = [expression(cursor), block(cursor)];
      expect(cursor, 'else');
      return {
        type: 'call',
        name: '?:',
        args: [...args, peek(cursor).text === 'if' ? expression(cursor) : block(cursor)],
        position,
      };
    }
    const first = operation(cursor, 0);
    if (!take(cursor, '?')) return first;
    return { type: 'call', name: '?:', args: [first, enclosed(cursor, ':'), expression(cursor)], position };
  });
}

/** Parses the arithmetic and logic of expr-lang. Strings, maps, ranges, pipes and members are refused. */
export function parseExpr(formula: string): Node {
  const end: Token = { kind: 'end', text: '', position: formula.length + 1 };
  const cursor = { tokens: tokensOf(formula), at: 0, depth: 0, end };
  const tree = expression(cursor);
  if (peek(cursor) !== end) throw unexpected(peek(cursor), 'an operator');
  return tree;
}
