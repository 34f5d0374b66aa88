import type { parse } from '@bufbuild/cel';

type Expr = ReturnType<typeof parse>['expr'];
type Node<Case> = Extract<Expr['exprKind'], { case: Case }> extends { value: infer Value } ? Value : never;

const MAX_COST = 2000;
const MAX_LOOP_DEPTH = 2;
// Reading the time in a zone is far slower than arithmetic.
const CALENDAR_COST = 200;
const CALENDAR = /^get(FullYear|Month|Date|DayOf(Week|Month|Year)|Hours|Minutes|Seconds)$/;
const OPERATOR = /^[_@!-]/;
const NAMED = 'min max abs ceil floor round sqrt clamp coalesce size int double timestamp duration'.split(' ');

/** What a formula refers to. */
export interface References {
  variables: Set<string>;
  /** The keys that it looks up in `signals` and in `schedules`. */
  keys: { signals: Set<string>; schedules: Set<string> };
}

interface Scope {
  references: References;
  /** The variables of enclosing loops: an item and an accumulator for each. */
  bound: string[];
}

function lookUp(operand: Expr | undefined, key: unknown, { references }: Scope): boolean {
  const name = operand?.exprKind.case === 'identExpr' ? operand.exprKind.value.name : undefined;
  if ((name !== 'signals' && name !== 'schedules') || typeof key !== 'string') return false;
  references.keys[name].add(key);
  return true;
}

function costOfAll(children: (Expr | undefined)[], scope: Scope): number {
  return children.reduce((total, child) => total + costOf(child, scope), 1);
}

function costOfCall({ function: name, target, args }: Node<'callExpr'>, scope: Scope): number {
  const index = args[1]?.exprKind;
  if (name === '_[_]' && index?.case === 'constExpr' && lookUp(args[0], index.value.constantKind.value, scope))
    return 1;
  if (CALENDAR.test(name)) return CALENDAR_COST + costOfAll([target, ...args], scope);
  if (OPERATOR.test(name) || NAMED.includes(name)) return costOfAll([target, ...args], scope);
  throw new RangeError(`there is no function ${name}; use ${NAMED.join(', ')}, or a method of now such as getHours`);
}

function costOfLoop(loop: Node<'comprehensionExpr'>, scope: Scope): number {
  const range = loop.iterRange?.exprKind;
  if (range?.case !== 'listExpr')
    throw new RangeError('a loop must run over a list that is written out, such as [a, b]');
  if (scope.bound.length >= 2 * MAX_LOOP_DEPTH) throw new RangeError('loops may be nested only two deep');
  const inner = { ...scope, bound: [...scope.bound, loop.iterVar, loop.accuVar] };
  const eachItem = costOfAll([loop.loopCondition, loop.loopStep], inner);
  return (
    costOfAll([loop.iterRange, loop.accuInit], scope) +
    range.value.elements.length * eachItem +
    costOf(loop.result, inner)
  );
}

function costOf(expr: Expr | undefined, scope: Scope): number {
  const node = expr?.exprKind;
  switch (node?.case) {
    case 'identExpr':
      if (!scope.bound.includes(node.value.name)) scope.references.variables.add(node.value.name);
      return 1;
    case 'selectExpr':
      return lookUp(node.value.operand, node.value.field, scope) ? 1 : costOfAll([node.value.operand], scope);
    case 'callExpr':
      return costOfCall(node.value, scope);
    case 'listExpr':
      return costOfAll(node.value.elements, scope);
    case 'comprehensionExpr':
      return costOfLoop(node.value, scope);
    case 'structExpr':
      throw new RangeError('maps and messages cannot be built in a formula');
    default:
      return 1;
  }
}

/** Finds what a formula refers to, and throws unless its cost is small whatever the readings are. */
export function survey(expr: Expr): References {
  const references: References = { variables: new Set(), keys: { signals: new Set(), schedules: new Set() } };
  const cost = costOf(expr, { references, bound: [] });
  if (cost > MAX_COST)
    throw new RangeError(`its cost is ${String(cost)} and the limit is ${String(MAX_COST)}; simplify it`);
  return references;
}
