import { Untranslatable } from '../gap.ts';

export interface Token {
  kind: 'number' | 'name' | 'string' | 'symbol' | 'end';
  text: string;
  /** From 1. */
  position: number;
}

const PATTERNS: [Token['kind'] | 'space', RegExp][] = [
  ['space', /\s+|\/\/.*|\/\*[^]*?\*\//y],
  ['number', /(\d[\d_]*(\.\d[\d_]*)?|\.\d+)(e[-+]?\d+)?(?![\w])/iy],
  ['name', /[A-Za-z_$][\w$]*/y],
  ['string', /"[^"\\]*"|'[^'\\]*'/y],
  ['symbol', /\?\?|\*\*|[=!<>]=|&&|\|\||[-+*/%^<>!?:()[\]{},#=;]/y],
];

export function mistake(message: string, { position }: Pick<Token, 'position'>): Untranslatable {
  return new Untranslatable(`${message}, at character ${String(position)}`);
}

export function tokensOf(formula: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < formula.length;) {
    const position = at + 1;
    const [found] = PATTERNS.flatMap(([kind, pattern]) => {
      pattern.lastIndex = position - 1;
      const text = pattern.exec(formula)?.[0];
      return text ? { kind, text } : [];
    });
    if (!found) throw mistake(`"${formula.charAt(at)}" is not supported`, { position });
    if (found.kind !== 'space') tokens.push({ kind: found.kind, text: found.text, position });
    at += found.text.length;
  }
  return tokens;
}
