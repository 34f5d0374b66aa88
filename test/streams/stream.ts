import { setTimeout as sleep } from 'node:timers/promises';
import { repoPath, type RedisServer } from '../stack/index.ts';

const GROUP = 'workers';

export interface Wait {
  sentAtMs: number;
  waitMs: number;
}

/** A Redis stream with a consumer group. */
export interface Stream {
  /** The `redis` settings of a signal that reads it. */
  source: { address: string; key: string; group: string };
  /** What a pod runs to consume it, spending this long on each entry. */
  consumer(workMs: number): { command: string; args: string[] };
  /** Adds so many entries in each second, evenly; gives their number. */
  play(arrivals: Float64Array): Promise<number>;
  /** Of the entries that have been completed. */
  waits(): Promise<Wait[]>;
}

export async function createStream({ address, client }: RedisServer, key: string): Promise<Stream> {
  await client.xgroup('CREATE', key, GROUP, '$', 'MKSTREAM');
  return {
    source: { address, key, group: GROUP },
    consumer: (workMs) => ({
      command: process.execPath,
      args: [repoPath('test/streams/consumer.ts'), address, key, GROUP, String(workMs)],
    }),
    async play(arrivals) {
      const startMs = performance.now();
      let [sent, due] = [0, 0];
      for (const [second, rate] of arrivals.entries()) {
        for (; sent + 1 <= due + rate; sent++) {
          await sleep(Math.max(0, startMs + (second + (sent + 1 - due) / rate) * 1000 - performance.now()));
          await client.xadd(key, '*', 'job', sent);
        }
        due += rate;
      }
      return sent;
    },
    waits: async () => (await client.lrange(`${key}:waits`, 0, -1)).map((text) => JSON.parse(text) as Wait),
  };
}
