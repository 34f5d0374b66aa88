import { createLink, type Link } from '@tideline/connections';
import type { Cancel, Clock } from '@tideline/timing';
import type { AddressGuard } from '../address-guard.ts';
import { currentMeter } from '../fairness/read-meter.ts';
import { SourceError } from '../source-error.ts';

/** A client that connects on first use, and again after its connection broke, stalled or sent too much. */
export interface Session<Client> {
  use<T>(signal: AbortSignal, work: (client: Client) => Promise<T>): Promise<T>;
  close(): void;
}

export interface SessionOptions<Client> {
  clock: Clock;
  guard: AddressGuard;
  open(link: Link): Promise<Client>;
  /** A connection that had been working is gone, and any subscriptions with it. */
  onLost?(): void;
}

interface Call {
  signal: AbortSignal;
  reject(cause: unknown): void;
}

interface Connection<Client> {
  link: Link;
  client: Promise<Client>;
  calls: Set<Call>;
  /** The time and the bytes received when a call last finished, or the first of those waiting began. */
  progress: { atMs: number; bytes: number };
  cancelInspection?: Cancel | undefined;
}

export const MAX_REPLY_BYTES = 16 * 2 ** 20;
// A connection is shared, so one signal's short timeout is not enough to condemn it.
const MIN_STALL_MS = 2000;
const INSPECT_EVERY_MS = 50;
// Thousands of signals may be retrying one server; they get the same answer for this long.
const REMEMBER_FAILURE_MS = 100;

export function createSession<Client>(options: SessionOptions<Client>): Session<Client> {
  const { clock } = options;
  let current: Connection<Client> | undefined;
  let refusal: { cause: unknown; untilMs: number } | undefined;

  function connect(): Connection<Client> {
    const link = createLink(options.guard);
    const client = options.open(link);
    const connection: Connection<Client> = { link, client, calls: new Set(), progress: { atMs: 0, bytes: 0 } };
    let wasOpen = false;
    client.then(
      () => (wasOpen = true),
      (cause: unknown) => {
        link.end(cause);
      },
    );
    link.ended.addEventListener('abort', () => {
      current = undefined;
      connection.cancelInspection?.();
      for (const call of connection.calls) call.reject(link.ended.reason);
      connection.calls.clear();
      if (wasOpen) options.onLost?.();
      else refusal ??= { cause: link.ended.reason, untilMs: clock.monotonic() + REMEMBER_FAILURE_MS };
    });
    return connection;
  }

  function checkSize({ link, progress }: Connection<Client>): void {
    if (link.bytesRead() - progress.bytes <= MAX_REPLY_BYTES) return;
    link.end(new SourceError('InvalidReply', `the reply is larger than ${String(MAX_REPLY_BYTES / 2 ** 20)} MiB`));
  }

  function inspectSoon(connection: Connection<Client>): void {
    connection.cancelInspection ??= clock.after(INSPECT_EVERY_MS, () => {
      const { link, calls, progress } = connection;
      connection.cancelInspection = undefined;
      if (calls.size > 0) checkSize(connection);
      const abandoned = [...calls].filter((call) => call.signal.aborted);
      for (const call of abandoned) call.reject(call.signal.reason);
      if (abandoned.length > 0 && clock.monotonic() - progress.atMs >= MIN_STALL_MS) {
        link.end(new SourceError('SourceTimeout', 'the server stopped answering'));
      }
      if (calls.size > 0) inspectSoon(connection);
    });
  }

  function markProgress({ link, progress }: Connection<Client>): void {
    progress.atMs = clock.monotonic();
    progress.bytes = link.bytesRead();
  }

  function begin(connection: Connection<Client>, call: Call): void {
    if (connection.calls.size === 0) {
      markProgress(connection);
      // A Set that has grown old keeps whatever passes through it alive until the next full collection.
      connection.calls = new Set();
    }
    connection.calls.add(call);
    inspectSoon(connection);
  }

  function end(connection: Connection<Client>, call: Call): void {
    currentMeter()?.chargeReceived(connection.link.bytesRead() - connection.progress.bytes);
    checkSize(connection);
    markProgress(connection);
    connection.calls.delete(call);
  }

  return {
    use: <T>(signal: AbortSignal, work: (client: Client) => Promise<T>) =>
      new Promise<T>((resolve, reject) => {
        signal.throwIfAborted();
        if (refusal && clock.monotonic() < refusal.untilMs) throw refusal.cause;
        refusal = undefined;
        const connection = (current ??= connect());
        const call: Call = { signal, reject };
        begin(connection, call);
        connection.client.then(work).then(
          (result) => {
            end(connection, call);
            resolve(result);
          },
          (error: unknown) => {
            end(connection, call);
            call.reject(error);
          },
        );
      }),
    close() {
      refusal = { cause: new Error('the connection was closed'), untilMs: Infinity };
      current?.link.end(refusal.cause);
    },
  };
}
