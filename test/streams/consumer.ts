// A pod's program: takes one entry at a time from a stream, records how long it waited, and works on it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';

const [address, stream = '', group = '', workMs] = process.argv.slice(2);
const consumer = String(process.pid);
const redis = new Redis(`redis://${address}`);
const stopping = new AbortController();
process.on('SIGTERM', () => stopping.abort());

while (!stopping.signal.aborted) {
  const reply = await redis.xreadgroup('GROUP', group, consumer, 'COUNT', 1, 'BLOCK', 500, 'STREAMS', stream, '>');
  const id = (reply as [string, [string][]][] | null)?.[0]?.[1][0]?.[0];
  if (!id) continue;
  const sentAtMs = Number.parseInt(id, 10);
  const wait = JSON.stringify({ sentAtMs, waitMs: Date.now() - sentAtMs });
  await sleep(Number(workMs));
  await redis.multi().xack(stream, group, id).rpush(`${stream}:waits`, wait).exec();
}
redis.disconnect();
