import type { SourceContext } from '../factory.ts';
import { createHintBoard, type HintBoard } from '../network/hint-board.ts';
import { createSession } from '../network/session.ts';
import { createTurns } from '../network/turns.ts';
import { connectPostgresql } from './postgresql-connection.ts';
import type { PostgresqlTarget } from './postgresql-url.ts';

/** One connection that listens on the channels of all signals with the same login. */
export interface Listener {
  channels: HintBoard;
  /** Never rejects: where LISTEN is refused, as on a standby, polling carries on alone. */
  listen(signal: AbortSignal, channel: string): Promise<void>;
  close(): void;
}

export function createListener(
  { clock, guard }: Pick<SourceContext, 'clock' | 'guard'>,
  target: PostgresqlTarget,
): Listener {
  const channels = createHintBoard();
  const session = createSession({
    clock,
    guard,
    async open(link) {
      const client = await connectPostgresql(link, guard, target);
      const takeTurn = createTurns();
      const listening = new Map<string, Promise<unknown>>();
      const send = (command: string, channel: string): Promise<unknown> =>
        takeTurn(link.ended, () => client.query(`${command} ${client.escapeIdentifier(channel)}`)).catch(
          () => undefined,
        );
      client.on('notification', ({ channel }) => {
        if (channels.has(channel)) channels.notify(channel);
        else if (listening.delete(channel)) void send('UNLISTEN', channel);
      });
      return (channel: string): Promise<unknown> => {
        const started = listening.get(channel) ?? send('LISTEN', channel);
        listening.set(channel, started);
        return started;
      };
    },
    onLost() {
      channels.notifyAll();
    },
  });

  return {
    channels,
    async listen(signal, channel) {
      await session.use(signal, (listen) => listen(channel)).catch(() => undefined);
    },
    close() {
      session.close();
    },
  };
}
