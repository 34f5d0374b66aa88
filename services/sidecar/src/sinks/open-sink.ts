import type { Logger } from '@tideline/telemetry';
import type { Settings, SinkSettings, SourceSettings } from '../settings.ts';
import type { Sink } from './sink.ts';

/** A broker's client library is loaded only by the pods that use it. */
export async function openSink(sink: SinkSettings, settings: Settings, log: Logger): Promise<Sink> {
  if (sink.redis) return (await import('./redis.ts')).createRedisSink(sink.redis);
  if (sink.rabbitmq) return (await import('./rabbitmq.ts')).createRabbitmqSink(sink.rabbitmq);
  if (sink.nats) return (await import('./nats.ts')).createNatsSink(sink.nats);
  if (sink.http) return (await import('./http.ts')).createHttpSink(sink.http, settings);
  return {
    write({ id, body, headers }) {
      log.info({ sink: sink.name, id, headers, body: body.toString() }, 'message');
      return Promise.resolve();
    },
    close: () => undefined,
  };
}

/** Where a broker's failed messages go when the Worker names no dead-letter sink: beside their queue. */
export function defaultDeadLetter({ name: source, redis, rabbitmq, nats }: SourceSettings): SinkSettings[] {
  const name = `${source}.dead-letter`;
  if (redis) return [{ name, redis: { ...redis, key: `${redis.key}.dead-letter` } }];
  if (rabbitmq) return [{ name, rabbitmq: { ...rabbitmq, queue: `${rabbitmq.queue}.dead-letter` } }];
  if (!nats) return [];
  return [{ name, nats: { ...nats, stream: `${nats.stream}-dead-letter`, subject: `dead-letter.${nats.stream}` } }];
}
