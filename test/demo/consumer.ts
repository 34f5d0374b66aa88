// What each pod of the demo runs: it handles one message at a time, and on SIGTERM finishes the one it holds.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { handlingMs, keys } from './queue.ts';

const redis = new Redis(`redis://${process.env.REDIS_ADDRESS}`);
const stopping = new AbortController();
process.on('SIGTERM', () => stopping.abort());

while (!stopping.signal.aborted) {
  const message = await redis.blmove(keys.waiting, keys.inProgress, 'LEFT', 'RIGHT', 0.5);
  if (message === null) continue;
  await sleep(handlingMs);
  await redis.multi().lrem(keys.inProgress, 1, message).incr(keys.handled).exec();
}
redis.disconnect();
