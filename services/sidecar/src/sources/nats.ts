import {
  AckPolicy,
  jetstream,
  JetStreamApiCodes,
  jetstreamManager,
  type ConsumerInfo,
  type JsMsg,
} from '@nats-io/jetstream';
import { Match, millis, nanos } from '@nats-io/transport-node';
import { connectNats, hasApiCode } from '../brokers/nats.ts';
import { carriedHeaders } from '../message.ts';
import type { SourceSettings } from '../settings.ts';
import { PULL_MS, type Delivery, type Source, type SourceContext } from './source.ts';

function deliveryOf(received: JsMsg, ackWaitMs: number): Delivery {
  return {
    message: {
      id: String(received.seq),
      body: Buffer.from(received.data),
      headers: carriedHeaders((name) => received.headers?.get(name, Match.IgnoreCase)),
    },
    async acknowledge() {
      await received.ackAck();
    },
    release() {
      received.nak();
    },
    hold: {
      everyMs: ackWaitMs / 3,
      renew() {
        received.working();
      },
    },
  };
}

export function createNatsSource(source: NonNullable<SourceSettings['nats']>, { settings }: SourceContext): Source {
  const { stream, consumer: name = settings.worker, subject } = source;
  const nats = connectNats(source);

  async function findOrCreateConsumer(): Promise<ConsumerInfo> {
    const { consumers } = await jetstreamManager(await nats.get(), { checkAPI: false });
    try {
      return await consumers.info(stream, name);
    } catch (error) {
      if (!hasApiCode(error, JetStreamApiCodes.ConsumerNotFound)) throw error;
      return consumers.add(stream, {
        durable_name: name,
        ack_policy: AckPolicy.Explicit,
        ack_wait: nanos(settings.claimAfterMs),
        // Each pod bounds what it holds. The default of 1,000 for all of them would cap scaling.
        max_ack_pending: -1,
        ...(subject && { filter_subject: subject }),
      });
    }
  }

  return {
    countsUnacknowledged: true,
    async consume(intake) {
      const info = await findOrCreateConsumer();
      if (info.config.ack_policy !== AckPolicy.Explicit) {
        throw new Error(`consumer ${name} could lose messages; use one whose ack policy is explicit`);
      }
      const ackWaitMs = millis(info.config.ack_wait ?? nanos(settings.claimAfterMs));
      const consumer = jetstream(await nats.get()).consumers.getConsumerFromInfo(info);
      intake.opened();
      for (let room = await intake.room(); room > 0; room = await intake.room()) {
        const batch = await consumer.fetch({ max_messages: room, expires: PULL_MS });
        for await (const received of batch) intake.deliver(deliveryOf(received, ackWaitMs));
      }
    },
    async backlog() {
      const info = await findOrCreateConsumer();
      return { undelivered: info.num_pending, unacknowledged: info.num_ack_pending };
    },
    close: () => nats.close(),
  };
}
