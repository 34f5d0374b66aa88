import { connect, type ChannelModel, type ConfirmChannel } from 'amqplib';
import type { SinkSettings } from '../settings.ts';
import { CONNECT_TIMEOUT_MS, createConnection, type Connection } from './connection.ts';
import { tlsOptions } from './tls.ts';

type RabbitmqSettings = NonNullable<SinkSettings['rabbitmq']>;

export interface RabbitmqLink {
  model: ChannelModel;
  channel: ConfirmChannel;
  /** Aborts when the channel closes, at which the broker takes its unacknowledged messages back. */
  closed: AbortSignal;
}

const NOT_FOUND = 404;
const ignore = (): void => undefined;

function urlOf(settings: RabbitmqSettings): string {
  const url = URL.parse(settings.url ?? '');
  if (!url) throw new Error('rabbitmq.url is not a URL; write one such as amqp://rabbitmq:5672');
  if (settings.tls) url.protocol = 'amqps:';
  if (settings.username) url.username = encodeURIComponent(settings.username);
  if (settings.password) url.password = encodeURIComponent(settings.password);
  // The broker notices a dead node, and frees its messages, after two missed heartbeats.
  if (!url.searchParams.has('heartbeat')) url.searchParams.set('heartbeat', '15');
  return url.href;
}

// Declaring a queue that exists with other arguments is an error, and a failed check closes its channel.
async function openChannel(model: ChannelModel, queue: string | undefined): Promise<ConfirmChannel> {
  const open = async (): Promise<ConfirmChannel> => (await model.createConfirmChannel()).on('error', ignore);
  const channel = await open();
  try {
    if (queue) await channel.checkQueue(queue);
    return channel;
  } catch (error) {
    if ((error as { code?: unknown }).code !== NOT_FOUND) throw error;
    const second = await open();
    await second.assertQueue(queue, { durable: true });
    return second;
  }
}

export function connectRabbitmq(
  settings: RabbitmqSettings,
  prepare: (channel: ConfirmChannel) => void = ignore,
): Connection<RabbitmqLink> {
  return createConnection(
    async (lost) => {
      const socket = { timeout: CONNECT_TIMEOUT_MS, noDelay: true, ...(settings.tls && tlsOptions(settings.tls)) };
      const model = (await connect(urlOf(settings), socket)).on('error', ignore);
      const closed = new AbortController();
      const drop = (): void => {
        lost();
        closed.abort();
        // A channel's own closing handshake has to finish first.
        setImmediate(() => void model.close().catch(ignore));
      };
      try {
        const channel = (await openChannel(model, settings.queue)).on('close', drop);
        prepare(channel);
        return { model, channel, closed: closed.signal };
      } catch (error) {
        drop();
        throw error;
      }
    },
    // Closing the channel, not just the connection, makes the broker process the acknowledgements sent on it.
    ({ channel }) => channel.close(),
  );
}
