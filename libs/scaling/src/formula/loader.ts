import { memoize } from '../basics/memo.ts';
import type { Formula } from './engine.ts';

let compile: ((text: string) => Formula) | undefined;

/** Call before deciding. It loads the CEL library, which is large, for the first policy that has a formula. */
export async function prepare(
  policy: { signals: readonly { formula?: string | undefined }[] } | undefined,
): Promise<void> {
  if (compile || !policy?.signals.some((signal) => signal.formula !== undefined)) return;
  // eslint-disable-next-line no-restricted-syntax -- It loads only code, and no decision waits for it.
  compile = memoize(1024, (await import('./engine.ts')).compile);
}

/** The compiler of formulas, which remembers its results. */
export function formulaCompiler(): (text: string) => Formula {
  if (!compile) throw new Error('await prepare(policy) before deciding for a policy that has a formula');
  return compile;
}
