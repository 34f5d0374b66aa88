// Holds entries until the recorder has them. Nothing here is awaited by scaling.
import type { Plain } from '@tideline/contracts';
import type { Entry, RecorderService } from '@tideline/contracts/recorder';
import { RpcError, type Client } from '@tideline/rpc';
import { counter, errorMessage, gauge } from '@tideline/telemetry';
import { backoffMs, sleep } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';

export interface Outbox {
  add(entry: Plain<Entry>): void;
  /** Whether the last delivery failed. */
  readonly failing: boolean;
  /** Tries once to deliver what is waiting. */
  close(): Promise<void>;
}

/** One namespace's entries, oldest first. As JSON they take a third of the memory. */
interface Queue {
  texts: string[];
  length: number;
}

const MAX_LENGTH = 16 * 2 ** 20;
// Encoding a batch holds up the event loop.
const BATCH = { entries: 100, length: 500_000 };
const GATHER_MS = 200;
const RETRY = { firstMs: 250, maxMs: 2000 };
const CLOSE_TIMEOUT_MS = 2000;

const finite = (_key: string, value: unknown): unknown =>
  typeof value === 'number' && !Number.isFinite(value) ? undefined : value;

export function openOutbox(
  { clock, telemetry: { log, meter } }: Pick<ObserverContext, 'clock' | 'telemetry'>,
  recorder: Pick<Client<typeof RecorderService>, 'record'>,
  maxLength = MAX_LENGTH,
): Outbox {
  const queues = new Map<string, Queue>();
  const closing = new AbortController();
  const dropped = counter(meter, 'tideline_history_dropped_total');
  let length = 0;
  let failures = 0;
  let delivering: Promise<void> | undefined;
  gauge(meter, 'tideline_history_buffered_bytes').addCallback((result) => {
    result.observe(length, {});
  });

  function takeFrom(namespace: string, queue: Queue): string {
    const text = queue.texts.shift() ?? '';
    queue.length -= text.length;
    length -= text.length;
    // Going to the end of the map gives the other namespaces their turn.
    queues.delete(namespace);
    if (queue.texts.length > 0) queues.set(namespace, queue);
    return text;
  }

  /** The namespace that holds the most loses its oldest entries, which leaves a gap in its past. */
  function makeRoom(): void {
    while (length > maxLength) {
      takeFrom(...queues.entries().reduce((a, b) => (b[1].length > a[1].length ? b : a)));
      dropped.add(1, {});
    }
  }

  function nextBatch(): Plain<Entry>[] {
    const entries: Plain<Entry>[] = [];
    const lengthBefore = length;
    for (const [namespace, queue] of queues) {
      entries.push(JSON.parse(takeFrom(namespace, queue)) as Plain<Entry>);
      if (entries.length >= BATCH.entries || lengthBefore - length > BATCH.length) break;
    }
    return entries;
  }

  /** Returns whether the batch is done with. One that is malformed would be refused for ever. */
  async function send(entries: Plain<Entry>[]): Promise<boolean> {
    try {
      await recorder.record({ entries });
      if (failures > 0) log.info({}, 'the recorder takes history again');
      failures = 0;
      return true;
    } catch (error) {
      const refused = error instanceof RpcError && error.code === 'InvalidArgument';
      if (refused) dropped.add(entries.length, {});
      if (refused || failures++ === 0) log.warn({ error: errorMessage(error) }, 'the recorder does not take history');
      return refused;
    }
  }

  async function deliver(): Promise<void> {
    await sleep(clock, GATHER_MS, closing.signal);
    for (let batch = nextBatch(); batch.length > 0;) {
      if (await send(batch)) batch = nextBatch();
      else if (closing.signal.aborted) break;
      else await sleep(clock, backoffMs(failures, RETRY), closing.signal);
    }
    delivering = undefined;
  }

  return {
    add(entry) {
      const namespace = entry.policy?.namespace ?? '';
      const text = JSON.stringify(entry, finite);
      const queue = queues.get(namespace) ?? { texts: [], length: 0 };
      queues.set(namespace, queue);
      queue.texts.push(text);
      queue.length += text.length;
      length += text.length;
      makeRoom();
      delivering ??= deliver();
    },
    get failing() {
      return failures > 0;
    },
    async close() {
      closing.abort();
      const delivered = new AbortController();
      await Promise.race([delivering, sleep(clock, CLOSE_TIMEOUT_MS, delivered.signal)]);
      delivered.abort();
    },
  };
}
