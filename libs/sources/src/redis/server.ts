import { connectRedis, replyOf, type RedisLogin, type Send } from '@tideline/connections/redis';
import { createLink, type Endpoint, type Link } from '@tideline/connections';
import type { Lease } from '../connection-pool.ts';
import type { SourceContext } from '../factory.ts';
import { createHintBoard, type HintBoard } from '../network/hint-board.ts';
import { createSession, type Session } from '../network/session.ts';
import { createReplicationCheck, type ReplicationCheck } from './replication.ts';

/** One Redis process, under one login: a connection for reads, and one on which it reports changed keys. */
export interface RedisServer extends Session<Send> {
  /** Whether, at its last use, it was a replica that would not say if it is in sync. */
  isUncheckedReplica(): boolean;
  /** A key is reported once after each time that it is read. */
  changes: HintBoard;
}

type Services = Pick<SourceContext, 'clock' | 'guard'>;

const INVALIDATIONS = '__redis__:invalidate';

async function trackKeys(
  link: Link,
  send: Send,
  server: Services & { endpoint: Endpoint; login: RedisLogin; changes: HintBoard },
): Promise<void> {
  const { endpoint, login, changes } = server;
  const hints = createLink(server.guard);
  link.ended.addEventListener('abort', () => {
    hints.end(link.ended.reason);
  });
  try {
    // Asking here first spares a second connection where CLIENT is denied or unknown.
    await send('client', 'tracking', 'off');
    const subscriber = await connectRedis(hints, endpoint, { ...login, database: 0 });
    const id = await subscriber.send('client', 'id');
    subscriber.client.on('messageBuffer', (_channel: Buffer, keys: Buffer[] | Buffer | null) => {
      // A flushed database is reported with no keys.
      if (keys === null) changes.notifyAll();
      else for (const key of [keys].flat()) changes.notify(key.toString());
    });
    await subscriber.client.subscribe(INVALIDATIONS);
    await send('client', 'tracking', 'on', 'redirect', String(id));
    hints.ended.throwIfAborted();
    hints.ended.addEventListener('abort', () => {
      link.end(hints.ended.reason);
    });
  } catch (error) {
    hints.end(error);
    // Where tracking is refused, polling carries on alone.
    if (replyOf(error) === undefined) throw error;
  }
}

function createRedisServer(services: Services, endpoint: Endpoint, login: RedisLogin, tracks: boolean): RedisServer {
  const changes = createHintBoard();
  let replication: ReplicationCheck | undefined;
  const session = createSession({
    ...services,
    async open(link) {
      const { send } = await connectRedis(link, endpoint, login);
      if (tracks) await trackKeys(link, send, { ...services, endpoint, login, changes });
      replication = tracks ? createReplicationCheck(send, services.clock) : undefined;
      return { send, check: replication };
    },
    // Reading every key again is what makes the next connection track them.
    onLost: () => {
      changes.notifyAll();
    },
  });
  return {
    ...session,
    changes,
    isUncheckedReplica: () => replication?.isUncheckedReplica() ?? false,
    // The check travels with the read, so that it adds no round trip.
    use: (signal, work) =>
      session.use(signal, ({ send, check }) => {
        const checking = check?.verify();
        return checking ? Promise.all([checking, work(send)]).then(([, result]) => result) : work(send);
      }),
  };
}

export function leaseRedisServer(
  { pool, clock, guard }: Services & Pick<SourceContext, 'pool'>,
  { host, port }: Endpoint,
  login: RedisLogin,
  role: 'data' | 'sentinel' = 'data',
): Lease<RedisServer> {
  return pool.acquire(['redis', role, host, port, login], () =>
    createRedisServer({ clock, guard }, { host, port }, login, role === 'data'),
  );
}
