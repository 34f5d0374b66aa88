import { SourceError } from '../source-error.ts';
import { replyOf, type Send } from './connection.ts';

const SIZE_COMMANDS = new Map([
  ['list', 'llen'],
  ['set', 'scard'],
  ['zset', 'zcard'],
  ['hash', 'hlen'],
  ['stream', 'xlen'],
]);

/** Counts a key's items. It remembers the key's type, so that a read is one command and needs no script. */
export function createKeySizer(key: string): (send: Send) => Promise<number> {
  let command: string | undefined;

  return async (send) => {
    try {
      if (command) return Number(await send(command, key));
    } catch (error) {
      if (!replyOf(error)?.startsWith('WRONGTYPE')) throw error;
    }
    const type = String(await send('type', key));
    command = SIZE_COMMANDS.get(type);
    if (command) return Number(await send(command, key));
    if (type === 'none') return 0;
    throw new SourceError('InvalidReply', `key "${key}" holds a ${type}, not a list, set, sorted set, hash or stream`);
  };
}
