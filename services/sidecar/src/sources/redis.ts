import type { Redis } from 'ioredis';
import { connectRedis } from '../brokers/redis.ts';
import { carriedHeaders, type Message } from '../message.ts';
import type { SourceSettings } from '../settings.ts';
import { PULL_MS, type Backlog, type Delivery, type Source, type SourceContext } from './source.ts';

type Entry = [id: Buffer, fields: Buffer[] | null];

const START = '0-0';

function pairsOf<T>(flat: T[]): Map<string, T> {
  const pairs = new Map<string, T>();
  for (let at = 0; at + 1 < flat.length; at += 2) pairs.set(String(flat[at]), flat[at + 1] as T);
  return pairs;
}

function messageOf([id, flat]: Entry, field: string): Message {
  const fields = pairsOf(flat ?? []);
  const headers = carriedHeaders((name) => fields.get(name));
  const body = fields.get(field);
  if (body) return { id: String(id), body, headers };
  const json = JSON.stringify(Object.fromEntries([...fields].map(([name, value]) => [name, String(value)])));
  return { id: String(id), body: Buffer.from(json), headers: { ...headers, 'content-type': 'application/json' } };
}

async function backlogOf(client: Redis, key: string, group: string): Promise<Backlog> {
  const groups = ((await client.xinfo('GROUPS', key)) as (string | number | null)[][]).map(pairsOf);
  const info = groups.find((each) => each.get('name') === group);
  if (!info) return { undelivered: await client.xlen(key), unacknowledged: 0 };
  const unacknowledged = Number(info.get('pending'));
  const lag = info.get('lag');
  if (typeof lag === 'number') return { undelivered: lag, unacknowledged };
  // Redis before 7 has no lag, and later ones lose it when entries are deleted. The length bounds it from above.
  const next = await client.xrange(key, `(${String(info.get('last-delivered-id'))}`, '+', 'COUNT', 1);
  return { undelivered: next.length > 0 ? Math.max(1, (await client.xlen(key)) - unacknowledged) : 0, unacknowledged };
}

export function createRedisSource(
  stream: NonNullable<SourceSettings['redis']>,
  { settings: { worker, claimAfterMs }, replica, clock }: SourceContext,
): Source {
  const { key, group = worker, field = 'body' } = stream;
  const consumer = `${worker}-${String(replica)}`;
  // A blocking read occupies its connection.
  const reader = connectRedis(stream);
  const commands = connectRedis(stream);
  const held = new Set<string>();
  let sweep = { cursor: START, dueMs: 0 };

  function deliveryOf(message: Message): Delivery {
    const { id } = message;
    const setIdle = async (idleMs: number): Promise<void> => {
      await (await commands.get()).call('XCLAIM', key, group, consumer, 0, id, 'IDLE', idleMs, 'JUSTID');
    };
    held.add(id);
    return {
      message,
      async acknowledge() {
        try {
          const client = await commands.get();
          await Promise.all([client.xack(key, group, id), stream.deleteHandled && client.xdel(key, id)]);
        } finally {
          held.delete(id);
        }
      },
      // Redis cannot take a message back. One that looks abandoned goes to the next pod that sweeps.
      release: () => setIdle(claimAfterMs).finally(() => held.delete(id)),
      hold: { everyMs: claimAfterMs / 3, renew: () => setIdle(0) },
    };
  }

  async function claimAbandoned(client: Redis, room: number): Promise<Entry[]> {
    if (clock.monotonic() < sweep.dueMs) return [];
    const request = [key, group, consumer, claimAfterMs, sweep.cursor, 'COUNT', room];
    const [next, entries] = (await client.callBuffer('XAUTOCLAIM', request)) as [Buffer, (Entry | null)[]];
    const cursor = String(next);
    sweep = { cursor, dueMs: cursor === START ? clock.monotonic() + PULL_MS : 0 };
    return entries.filter((entry): entry is Entry => entry !== null && !held.has(String(entry[0])));
  }

  async function readNew(client: Redis, room: number): Promise<Entry[]> {
    const block = sweep.cursor === START ? ['BLOCK', PULL_MS] : [];
    const request = ['GROUP', group, consumer, 'COUNT', room, ...block, 'STREAMS', key, '>'];
    const reply = (await client.callBuffer('XREADGROUP', request)) as [Buffer, Entry[]][] | null;
    return reply?.[0]?.[1] ?? [];
  }

  return {
    countsUnacknowledged: true,
    async consume(intake) {
      const client = await reader.get();
      await client.xgroup('CREATE', key, group, '0', 'MKSTREAM').catch((error: unknown) => {
        if (!String(error).includes('BUSYGROUP')) throw error;
      });
      intake.opened();
      for (let room = await intake.room(); room > 0; room = await intake.room()) {
        const claimed = await claimAbandoned(client, room);
        const entries = claimed.length > 0 ? claimed : await readNew(client, room);
        for (const entry of entries) intake.deliver(deliveryOf(messageOf(entry, field)));
      }
    },
    backlog: async () => backlogOf(await commands.get(), key, group),
    async close() {
      await Promise.all([reader.close(), commands.close()]);
    },
  };
}
