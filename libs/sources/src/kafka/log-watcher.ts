import { createAPI, fetchV10, type Connection, type Reader } from '@platformatic/kafka';
import { sleep, type Clock } from '@tideline/timing';
import type { Session } from '../network/session.ts';
import { byTopic, partitionId, type TopicPartition } from './partition.ts';

export interface LogEnd extends TopicPartition {
  end: number;
}

/** Waits at the ends of one broker's logs, for all idle signals in one fetch. A fetch commits nothing. */
export interface LogWatcher {
  /** Calls `hint` once, when one of the logs grows. It replaces that caller's earlier wait. */
  wait(hint: () => void, ends: LogEnd[]): void;
  cancel(hint: () => void): void;
  close(): void;
}

type Watermarks = Map<string, number | 'refused'>;

// A new wait joins the next fetch, and a connection carries one at a time.
const FETCH_WAIT_MS = 500;
const MIN_FETCH_GAP_MS = 50;
const FETCH_TIMEOUT_MS = 10_000;

// The client's own parser would unpack the records, which can be large and are of no interest.
function readWatermarks(_correlationId: number, _key: number, _version: number, reader: Reader): Watermarks {
  const marks: Watermarks = new Map();
  reader.skip(4 + 2 + 4); // throttle time, error code, session
  for (let topics = reader.readInt32(); topics > 0; topics--) {
    const topic = reader.readString(false);
    for (let partitions = reader.readInt32(); partitions > 0; partitions--) {
      const id = partitionId({ topic, partition: reader.readInt32() });
      const [errorCode, highWatermark] = [reader.readInt16(), Number(reader.readInt64())];
      marks.set(id, errorCode === 0 ? highWatermark : 'refused');
      reader.skip(8 + 8); // last stable offset, log start offset
      reader.skip(Math.max(0, reader.readInt32()) * 16); // aborted transactions
      reader.skip(Math.max(0, reader.readInt32())); // records
    }
  }
  return marks;
}

const fetchWatermarks = createAPI<Parameters<typeof fetchV10.createRequest>, Watermarks>(
  fetchV10.api.key,
  fetchV10.api.version,
  fetchV10.createRequest,
  readWatermarks,
  false,
  false,
);

function fetchAt(connection: Connection, ends: LogEnd[]): Promise<Watermarks> {
  const earliest = new Map(ends.toSorted((a, b) => b.end - a.end).map((log) => [partitionId(log), log]));
  const topics = byTopic([...earliest.values()]).map(([topicId, logs]) => ({
    topicId,
    partitions: logs.map(({ partition, end }) => ({
      partition,
      fetchOffset: BigInt(end),
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
      partitionMaxBytes: 1,
    })),
  }));
  // At least 1 byte and at most 1, uncommitted records too, and no fetch session.
  return fetchWatermarks.async(connection, FETCH_WAIT_MS, 1, 1, 0, 0, -1, topics, [], '');
}

export function createLogWatcher(session: Session<Connection>, clock: Clock): LogWatcher {
  const waits = new Map<() => void, LogEnd[]>();
  let fetching = false;

  // A wait that fails is dropped without a hint; the signal's next poll sets it again.
  async function fetchOnce(): Promise<void> {
    const asked = [...waits];
    const marks = await session
      .use(AbortSignal.timeout(FETCH_TIMEOUT_MS), (connection) =>
        fetchAt(
          connection,
          asked.flatMap(([, ends]) => ends),
        ),
      )
      .catch((): Watermarks => new Map());
    for (const [hint, ends] of asked) {
      const found = ends.map((log) => ({ end: log.end, mark: marks.get(partitionId(log)) ?? 'refused' }));
      const grew = found.some(({ end, mark }) => mark !== 'refused' && mark > end);
      if (!grew && found.every(({ mark }) => mark !== 'refused')) continue;
      if (waits.delete(hint) && grew) hint();
    }
  }

  async function keepFetching(): Promise<void> {
    fetching = true;
    // The pause keeps a broker that never waits from being asked in a tight loop.
    while (waits.size > 0) await Promise.all([fetchOnce(), sleep(clock, MIN_FETCH_GAP_MS)]);
    fetching = false;
  }

  return {
    wait(hint, ends) {
      waits.set(hint, ends);
      if (!fetching) void keepFetching();
    },
    cancel(hint) {
      waits.delete(hint);
    },
    close() {
      waits.clear();
      session.close();
    },
  };
}
