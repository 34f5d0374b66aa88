import type { SourceSettings } from '../settings.ts';
import type { Source, SourceContext } from './source.ts';

/** Undefined for an HTTP source, whose messages come through the server. */
export async function openSource(source: SourceSettings, context: SourceContext): Promise<Source | undefined> {
  if (source.redis) return (await import('./redis.ts')).createRedisSource(source.redis, context);
  if (source.rabbitmq) return (await import('./rabbitmq.ts')).createRabbitmqSource(source.rabbitmq, context);
  if (source.nats) return (await import('./nats.ts')).createNatsSource(source.nats, context);
  if (source.cron) return (await import('./cron.ts')).createCronSource(source.cron, context);
  return undefined;
}
