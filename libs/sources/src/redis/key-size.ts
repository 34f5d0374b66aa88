import { replyOf, type Send } from '@tideline/connections/redis';
import { SourceError } from '../source-error.ts';
import type { Route } from './route.ts';

const SIZE_COMMANDS = new Map([
  ['list', 'llen'],
  ['set', 'scard'],
  ['zset', 'zcard'],
  ['hash', 'hlen'],
  ['stream', 'xlen'],
]);

/** Counts a key's items. It remembers the key's type, so that a read is one command and needs no script. */
export class KeySizer {
  /** Whether the last count took a single round trip. */
  wasDirect = false;
  readonly #route: Route;
  readonly #key: string;
  #command: string | undefined;

  constructor(route: Route, key: string) {
    this.#route = route;
    this.#key = key;
  }

  size(signal: AbortSignal): Promise<number> {
    return this.#route.use(signal, (send) => this.#ask(send));
  }

  async #ask(send: Send): Promise<number> {
    const key = this.#key;
    this.wasDirect = true;
    try {
      if (this.#command) return Number(await send(this.#command, key));
    } catch (error) {
      if (!replyOf(error)?.startsWith('WRONGTYPE')) throw error;
    }
    const type = String(await send('type', key));
    this.#command = SIZE_COMMANDS.get(type);
    if (type === 'none') return 0;
    if (!this.#command) {
      throw new SourceError(
        'InvalidReply',
        `key "${key}" holds a ${type}, not a list, set, sorted set, hash or stream`,
      );
    }
    this.wasDirect = false;
    return Number(await send(this.#command, key));
  }
}
