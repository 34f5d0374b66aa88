import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { ConsumeMessage } from 'amqplib';
import { connectRabbitmq, type RabbitmqLink } from '../brokers/rabbitmq.ts';
import { carriedHeaders } from '../message.ts';
import type { SourceSettings } from '../settings.ts';
import { aborted, withAnySignal } from '../waiting.ts';
import type { Delivery, Source, SourceContext } from './source.ts';

function deliveryOf(received: ConsumeMessage, { channel, closed }: RabbitmqLink): Delivery {
  const { messageId, contentType, headers } = received.properties as {
    messageId?: string;
    contentType?: string;
    headers?: Record<string, unknown>;
  };
  return {
    message: {
      id: messageId ?? randomUUID(),
      body: received.content,
      headers: carriedHeaders((name) => (name === 'content-type' ? contentType : headers?.[name])),
    },
    acknowledge() {
      channel.ack(received);
    },
    release() {
      if (!closed.aborted) channel.nack(received, false, true);
    },
    withdrawn: closed,
  };
}

export function createRabbitmqSource(
  queue: NonNullable<SourceSettings['rabbitmq']>,
  { settings }: SourceContext,
): Source {
  const broker = connectRabbitmq(queue);
  return {
    async consume(intake, stop) {
      const link = await broker.get();
      const { channel, closed } = link;
      const cancelled = new AbortController();
      setMaxListeners(0, closed);
      await channel.prefetch(settings.concurrency);
      const { consumerTag } = await channel.consume(queue.queue, (received) => {
        if (received) intake.deliver(deliveryOf(received, link));
        else cancelled.abort();
      });
      intake.opened();
      await withAnySignal([stop, closed, cancelled.signal], aborted);
      if (closed.aborted) throw new Error('the broker closed the connection');
      if (cancelled.signal.aborted) {
        await broker.close();
        throw new Error('the broker cancelled the consumer, as it does when the queue is deleted');
      }
      await channel.cancel(consumerTag);
    },
    async backlog() {
      const { messageCount } = await (await broker.get()).channel.checkQueue(queue.queue);
      return { undelivered: messageCount, unacknowledged: 0 };
    },
    close: () => broker.close(),
  };
}
