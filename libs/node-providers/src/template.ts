import { amountsOf, isQuantity, type Quantities } from '@tideline/api/quantity';
import type { Plain } from '@tideline/contracts';
import type { NodeTemplate } from '@tideline/contracts/nodes';
import { errorMessage } from '@tideline/telemetry';
import { createBriefCache } from '@tideline/timing';
import type { ProviderContext } from './provider.ts';

export type Template = Plain<NodeTemplate>;

/** Gives what `load` last gave for the key, and never fails. */
export type TemplateCache<T> = (key: string, load: () => Promise<T | undefined>) => Promise<T | undefined>;

/** Short, since a reading waits for it. */
export const TEMPLATE_TIMEOUT_MS = 3000;
const REFRESH_MS = 60_000;

/** Leaves out quantities that cannot be read. Undefined when nothing is known. */
export function templateOf(
  labels: Template['labels'],
  taints: Template['taints'],
  quantities: Quantities,
): Template | undefined {
  const readable = Object.entries(quantities).filter(([, quantity]) => isQuantity(String(quantity)));
  if (Object.keys(labels).length + taints.length + readable.length === 0) return undefined;
  return { labels, taints, allocatable: amountsOf(Object.fromEntries(readable)) };
}

/** A node's description seldom changes, and a pool can be scaled without it. */
export function createTemplateCache<T>({ clock, telemetry }: ProviderContext): TemplateCache<T> {
  const cache = createBriefCache<T | undefined>(clock, REFRESH_MS);
  let last: { key: string; value: T | undefined; problem?: string } | undefined;

  return (key, load) =>
    cache(key, async () => {
      try {
        last = { key, value: await load() };
      } catch (error) {
        const problem = errorMessage(error);
        if (problem !== last?.problem) telemetry.log.warn({ error, template: key }, 'cannot read a node template');
        last = { key, value: last?.key === key ? last.value : undefined, problem };
      }
      return last.value;
    });
}
