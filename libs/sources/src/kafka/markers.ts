import type { Clock } from '@tideline/timing';
import type { KafkaCluster } from './cluster.ts';
import { fetchLogs, type FetchedLog } from './fetch.ts';
import type { GroupOffsets } from './offsets.ts';

/** What is known of the log after a group's position. */
interface Lookahead {
  position: number;
  /** No record that a consumer would handle comes before this offset. */
  firstWork: number;
  /** Whether there is nothing more to learn until the position moves. */
  state: 'open' | 'settled' | 'denied';
  /** Set after a failed look. Monotonic. */
  retryAtMs?: number;
}

// Where the fields of a record batch's header are, in format version 2.
const [LENGTH, MAGIC, ATTRIBUTES, LAST_OFFSET_DELTA, PRODUCER_ID, HEADER_BYTES] = [8, 16, 21, 23, 43, 61];
const [TRANSACTIONAL, CONTROL] = [0x10, 0x20];
const TOPIC_AUTHORIZATION_FAILED = 29;
const LARGEST_LAG_LOOKED_AT = 10_000;
// A broker before Kafka 2.1 hangs up on the request, which fails the other reads on that connection.
const RETRY_MS = 60_000;
const LIMITS = { waitMs: 0, maxBytes: 2 ** 20, partitionMaxBytes: 64 * 1024, readCommitted: true };

/** Walks the batches' headers, past transaction markers and aborted records. */
function firstWorkIn({ batches, aborted }: FetchedLog, from: number): { offset: number; found: boolean } {
  let offset = from;
  let unfinished = aborted;
  for (let at = 0; at + HEADER_BYTES <= batches.length; at += LENGTH + 4 + batches.readUInt32BE(at + LENGTH)) {
    const base = Number(batches.readBigInt64BE(at));
    const attributes = batches[at + MAGIC] === 2 ? batches.readUInt16BE(at + ATTRIBUTES) : 0;
    const producer = batches.readBigInt64BE(at + PRODUCER_ID);
    const others = unfinished.filter(({ producerId, firstOffset }) => producerId !== producer || firstOffset > base);
    const isAborted = (attributes & TRANSACTIONAL) !== 0 && others.length < unfinished.length;
    if (attributes & CONTROL) unfinished = others;
    else if (!isAborted) return { offset: Math.max(offset, base), found: true };
    offset = Math.max(offset, base + batches.readInt32BE(at + LAST_OFFSET_DELTA) + 1);
  }
  return { offset, found: false };
}

function learn(lookahead: Lookahead, log: FetchedLog | undefined): void {
  if (log?.errorCode === TOPIC_AUTHORIZATION_FAILED) lookahead.state = 'denied';
  if (log?.errorCode !== 0) return;
  const { offset, found } = firstWorkIn(log, lookahead.firstWork);
  lookahead.firstWork = offset;
  if (found) lookahead.state = 'settled';
}

/**
 * A transaction's marker takes an offset that no application receives, so a consumer that commits "last record + 1"
 * stays behind for ever. Where a lag stands still, this fetches from the commit and sets `firstWork`.
 */
export function createMarkerSkipper(
  cluster: Pick<KafkaCluster, 'broker'>,
  clock: Clock,
  positionOf: (partition: GroupOffsets) => number | undefined,
): (partitions: GroupOffsets[], signal: AbortSignal) => Promise<{ partitions: GroupOffsets[]; denied: boolean }> {
  let known = new Map<string, Lookahead>();

  return async (partitions, signal) => {
    const before = known;
    known = new Map();
    const wanted = partitions.flatMap((partition) => {
      const position = positionOf(partition);
      if (position === undefined) return [];
      const earlier = before.get(partition.id);
      const moved = earlier !== undefined && earlier.position !== position;
      const lookahead: Lookahead = earlier && !moved ? earlier : { position, firstWork: position, state: 'open' };
      known.set(partition.id, lookahead);
      const lag = partition.end - lookahead.firstWork;
      const isDue = lookahead.state === 'open' && clock.monotonic() >= (lookahead.retryAtMs ?? 0);
      const worthALook = !moved && isDue && lag > 0 && lag <= LARGEST_LAG_LOOKED_AT;
      return worthALook ? [{ ...partition, offset: lookahead.firstWork, lookahead }] : [];
    });
    const fetches = [...Map.groupBy(wanted, ({ leader }) => leader)].map(async ([leader, places]) => {
      try {
        const logs = await cluster.broker(leader).ask(signal, (connection) => fetchLogs(connection, places, LIMITS));
        for (const { id, lookahead } of places) learn(lookahead, logs.get(id));
      } catch {
        // Until then the lag is taken as it stands.
        for (const { lookahead } of places) lookahead.retryAtMs = clock.monotonic() + RETRY_MS;
      }
    });
    await Promise.all(fetches);
    return {
      partitions: partitions.map((partition) => ({ ...partition, firstWork: known.get(partition.id)?.firstWork })),
      // A marker leaves a lag of exactly 1.
      denied: partitions.some(
        ({ id, end }) => known.get(id)?.state === 'denied' && known.get(id)?.firstWork === end - 1,
      ),
    };
  };
}
