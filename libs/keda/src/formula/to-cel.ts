import { Untranslatable } from '../gap.ts';
import { listOfTerms, OPERATIONS, WITH_PREDICATE, type Operation } from './operations.ts';
import { parseExpr, type Node } from './parse.ts';
import { atom, literal, type Term } from './terms.ts';
import { mistake } from './tokens.ts';

/** What a formula may refer to. */
export interface Vocabulary {
  /** Each name, and the CEL for it. */
  variables: ReadonlyMap<string, string>;
  functions?: ReadonlyMap<string, Operation>;
}

interface Scope extends Vocabulary {
  bound: ReadonlyMap<string, Term>;
  /** Loops and `let` are written out in full, so the work is counted as it is done. */
  budget: { nodes: number };
}

const MAX_SOURCE_LENGTH = 4096;
const MAX_CEL_LENGTH = 1024;
const MAX_NODES = 500;
const CONSTANTS = new Map(
  Object.entries({ nil: atom('null'), true: atom('true', 'boolean'), false: atom('false', 'boolean') }),
);
const CEL_WORDS =
  /^(replicas|readyReplicas|now|signals|schedules|true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while|int|uint|double|bool|string|bytes|list|map|type|null_type)$/;

/** How CEL refers to the signal of this name. */
export function signalInCel(name: string): string {
  return /^[A-Za-z]\w*$/.test(name) && !CEL_WORDS.test(name) ? name : `signals["${name}"]`;
}

function variable(node: Node & { name: string }, { variables, bound }: Scope): Term {
  const cel = variables.get(node.name);
  const term = bound.get(node.name) ?? CONSTANTS.get(node.name) ?? (cel === undefined ? undefined : atom(cel));
  if (term) return term;
  throw mistake(`${node.name} is not one of the names that it may use (${[...variables.keys()].join(', ')})`, node);
}

function binding(scope: Scope, name: string, term: Term): Scope {
  return { ...scope, bound: new Map([...scope.bound, [name, term]]) };
}

function argumentsOf({ name, args }: Node & { type: 'call' }, scope: Scope): Term[] | undefined {
  const [list, predicate, extra] = args;
  if (!list || !predicate || extra || !WITH_PREDICATE.includes(name)) return args.map((arg) => termOf(arg, scope));
  const results = termOf(list, scope).items?.map((item) => termOf(predicate, binding(scope, '#', item)));
  const mapped = results && listOfTerms(results);
  return mapped && [mapped];
}

function call(node: Node & { type: 'call' }, scope: Scope): Term {
  const operation = scope.functions?.get(node.name) ?? OPERATIONS.get(node.name);
  if (!operation) throw mistake(`the function ${node.name} is not supported`, node);
  const args = argumentsOf(node, scope);
  const term = args && operation(args);
  if (term) return term;
  const advice = node.name === '**' ? '; the exponent must be written out, as 0.5 or a whole number up to 8' : '';
  throw mistake(`${node.name} is not supported with these operands${advice}`, node);
}

function build(node: Node, scope: Scope): Term | undefined {
  switch (node.type) {
    case 'number':
      return Number.isFinite(node.value) ? literal(node.value) : undefined;
    case 'name':
      return variable(node, scope);
    case 'list':
      return listOfTerms(node.items.map((item) => termOf(item, scope)));
    case 'let':
      return termOf(node.body, binding(scope, node.name, termOf(node.value, scope)));
    case 'call':
      return call(node, scope);
  }
}

function termOf(node: Node, scope: Scope): Term {
  const tooLong = (): Error =>
    new Untranslatable(`as CEL it is longer than ${String(MAX_CEL_LENGTH)} characters; simplify it`);
  if (--scope.budget.nodes < 0) throw tooLong();
  const term = build(node, scope);
  if (!term) throw mistake(`this ${node.type} is not supported`, node);
  if (term.cel.length > MAX_CEL_LENGTH) throw tooLong();
  return term;
}

/** Translates a formula in expr-lang to CEL that gives the same number. Throws Untranslatable for anything else. */
export function toCel(formula: string, vocabulary: Vocabulary): string {
  if (formula.length > MAX_SOURCE_LENGTH)
    throw new Untranslatable(`it is longer than ${String(MAX_SOURCE_LENGTH)} characters`);
  const { cel, type } = termOf(parseExpr(formula), { ...vocabulary, bound: new Map(), budget: { nodes: MAX_NODES } });
  if (type !== 'number') throw new Untranslatable(`its result is a ${type}, and must be a number`);
  return cel;
}
