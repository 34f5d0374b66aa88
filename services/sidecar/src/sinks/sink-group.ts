import { randomUUID } from 'node:crypto';
import { errorMessage, type Logger } from '@tideline/telemetry';
import { backoffMs, sleep, type Clock } from '@tideline/timing';
import type { Message } from '../message.ts';
import type { Settings, SinkSettings } from '../settings.ts';
import { unlessAborted } from '../waiting.ts';
import { openSink } from './open-sink.ts';
import { MessageRefused, type Outgoing, type Sink } from './sink.ts';

/** Sinks that each get every message. */
export interface SinkGroup {
  readonly empty: boolean;
  /**
   * Offers the message to each sink until it has taken it, so one failing sink repeats nothing in the others.
   * Throws MessageRefused, or the last error once the signal aborts.
   */
  write(message: Message, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

const BACKOFF = { firstMs: 100, maxMs: 5000 };

export async function openSinkGroup(
  wanted: SinkSettings[],
  settings: Settings,
  { clock, log }: { clock: Clock; log: Logger },
): Promise<SinkGroup> {
  const sinks = await Promise.all(
    wanted.map(async (each) => ({ name: each.name, sink: await openSink(each, settings, log) })),
  );

  async function offer(name: string, sink: Sink, message: Outgoing, signal: AbortSignal): Promise<void> {
    for (let failures = 1; ; failures++) {
      try {
        await unlessAborted(sink.write(message), signal);
        return;
      } catch (cause) {
        const problem = `sink ${name}: ${errorMessage(cause)}`;
        if (cause instanceof MessageRefused) throw new MessageRefused(problem);
        log.warn({ sink: name, id: message.id, failures, error: errorMessage(cause) }, 'a sink failed');
        await sleep(clock, backoffMs(failures, BACKOFF), signal);
        if (signal.aborted) throw new Error(problem, { cause });
      }
    }
  }

  return {
    empty: sinks.length === 0,
    async write(message, signal) {
      const results = await Promise.allSettled(
        sinks.map(({ name, sink }) => offer(name, sink, { ...message, writeId: randomUUID() }, signal)),
      );
      const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as Error] : []));
      const worst = errors.find((error) => !(error instanceof MessageRefused)) ?? errors[0];
      if (worst) throw worst;
    },
    async close() {
      await Promise.allSettled(sinks.map(async ({ sink }) => sink.close()));
    },
  };
}
