import type { Cancel } from '@tideline/timing';
import type { SourceContext, SourceFactory } from '../factory.ts';
import type { Measurement, Source } from '../source.ts';
import { KeySizer } from './key-size.ts';
import { Deployment, type Route } from './route.ts';
import { createGroupReader } from './stream-group.ts';

// In this order, an item that moves between the two reads is counted twice and never missed.
async function countInTurn(waiting: KeySizer, taken: KeySizer, signal: AbortSignal): Promise<[number, number]> {
  return [await waiting.size(signal), await taken.size(signal)];
}

// Commands that arrive in one write run back to back. Learning a key's type takes longer, so that try is repeated.
async function countTogether(waiting: KeySizer, taken: KeySizer, signal: AbortSignal): Promise<[number, number]> {
  const both = (): Promise<[number, number]> => Promise.all([waiting.size(signal), taken.size(signal)]);
  const counts = await both();
  return waiting.wasDirect && taken.wasDirect ? counts : both();
}

class RedisSource implements Source {
  readonly #deployment: Deployment;
  readonly #route: Route;
  readonly #waiting: KeySizer;
  readonly #taken: KeySizer | undefined;
  readonly #readGroup: Source['read'] | undefined;
  #onChange: (() => void) | undefined;

  constructor(settings: Parameters<SourceFactory<'redis'>>[0], context: SourceContext) {
    const { key, inProgressKey, group, measure } = settings;
    const hint = (): void => this.#onChange?.();
    this.#deployment = new Deployment(settings, context);
    this.#route = this.#deployment.route([key], hint);
    this.#waiting = new KeySizer(this.#route, key);
    if (inProgressKey !== undefined)
      this.#taken = new KeySizer(this.#deployment.route([inProgressKey], hint), inProgressKey);
    if (group !== undefined) this.#readGroup = createGroupReader(this.#route, { key, group, measure }, context);
  }

  async read(signal: AbortSignal): Promise<Measurement> {
    if (this.#readGroup) return this.#route.withWarnings(await this.#readGroup(signal));
    if (!this.#taken) return this.#route.withWarnings({ value: await this.#waiting.size(signal) });
    const count = this.#deployment.isCluster ? countInTurn : countTogether;
    const [queued, inProgress] = await count(this.#waiting, this.#taken, signal);
    return this.#route.withWarnings({ value: queued + inProgress, inProgress });
  }

  watch(hint: () => void): Cancel {
    this.#onChange = hint;
    return () => (this.#onChange = undefined);
  }

  close(): void {
    this.#deployment.close();
  }
}

export const createRedisSource: SourceFactory<'redis'> = (settings, context) => new RedisSource(settings, context);
