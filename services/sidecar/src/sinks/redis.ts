import { connectRedis } from '../brokers/redis.ts';
import type { SinkSettings } from '../settings.ts';
import type { Sink } from './sink.ts';

export function createRedisSink(settings: NonNullable<SinkSettings['redis']>): Sink {
  const redis = connectRedis(settings);
  return {
    async write({ body, headers }) {
      const client = await redis.get();
      await client.xadd(settings.key, '*', settings.field ?? 'body', body, ...Object.entries(headers).flat());
    },
    close: () => redis.close(),
  };
}
