import type { SourceSettings } from '@tideline/api/sources';
import { mapLimited } from '@tideline/timing';
import { sum } from '../cloud/figures.ts';
import type { SourceFactory } from '../factory.ts';
import { jsonOf, placeOf, type HttpReply } from '../http-client/index.ts';
import { SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';
import { messagingConnectionOf, storageConnectionOf } from './connection-string.ts';
import { openEventHubClient, type EventHubClient, type Partition } from './event-hub-client.ts';
import { errorCodeOf, expectStored, openStorageClient, type StorageClient } from './storage-client.ts';

type Layout = NonNullable<SourceSettings<'azureEventHubs'>['checkpoints']['layout']>;

interface Consumer {
  host: string;
  hub: string;
  group: string;
}

interface Lease {
  SequenceNumber?: unknown;
  sequence_number?: unknown;
  Offset?: unknown;
  checkpoint?: { sequenceNumber?: unknown } | null;
}

type Progress = Partition & { checkpoint: number | undefined };

/** The names that a partition's checkpoint may have, less the partition's id. */
const BLOB_PREFIXES: Record<Layout, (consumer: Consumer) => string[]> = {
  // The libraries agree on lower case only for the group.
  blobMetadata: ({ host, hub, group }) =>
    [...new Set([hub, hub.toLowerCase()])].map((name) => `${host}/${name}/${group.toLowerCase()}/checkpoint/`),
  functionsV4: ({ host, hub, group }) => [`${host}/${hub}/${group}/`],
  eventProcessorHost: ({ group }) => [`${group}/`],
  goSdk: () => [''],
  dapr: ({ hub, group }) => [`dapr-${hub}-${group}-`],
};

const BLOBS_AT_ONCE = 16;
// A checkpoint is read after its partition, and may be past it by what was handled meanwhile.
const MOST_AHEAD = 10_000;
const NO_CHECKPOINTS =
  'no partition has a checkpoint, so every retained event counts; ' +
  'if consumers have run, check consumerGroup, checkpoints.container and checkpoints.layout';

function sequenceNumberIn(reply: HttpReply, layout: Layout): unknown {
  if (layout === 'blobMetadata') return reply.headers['x-ms-meta-sequencenumber'];
  const lease = (jsonOf(reply) ?? {}) as Lease;
  // A consumer takes its lease before it has handled anything.
  if (lease.Offset === null || lease.checkpoint === null) return -1;
  return lease.SequenceNumber ?? lease.sequence_number ?? lease.checkpoint?.sequenceNumber;
}

async function readCheckpoint(
  storage: StorageClient,
  paths: string[],
  layout: Layout,
  signal: AbortSignal,
): Promise<number | undefined> {
  for (const path of paths) {
    const reply = await storage.get(path, {}, signal);
    if (/^(Blob|Container)NotFound$/.test(errorCodeOf(reply) ?? '')) continue;
    const found = String(sequenceNumberIn(expectStored(reply), layout));
    if (/^-?\d+$/.test(found)) return Number(found);
    throw new SourceError('InvalidReply', `${placeOf(reply.url)} has no sequence number; check checkpoints.layout`);
  }
  return undefined;
}

function lagOf({ last, retained, checkpoint = -1 }: Progress): number {
  // One that is far ahead is left from an earlier hub of the same name.
  if (checkpoint - last > MOST_AHEAD) return retained;
  return Math.max(0, Math.min(last - checkpoint, retained));
}

function measurementOf(partitions: Progress[]): Measurement {
  const value = sum(partitions.map(lagOf));
  const arrivalsTotal = sum(partitions.map(({ last }) => last + 1));
  const unread = value > 0 && partitions.every(({ checkpoint }) => checkpoint === undefined);
  return {
    value,
    arrivalsTotal,
    // A first checkpoint may skip all that was retained, which would pass for a burst of work done.
    completionsTotal: unread ? undefined : arrivalsTotal - value,
    usefulReplicas: partitions.length,
    ...(unread && { warnings: [NO_CHECKPOINTS] }),
  };
}

export const createEventHubsSource: SourceFactory<'azureEventHubs'> = (settings, context) => {
  const { consumerGroup: group = '$Default', checkpoints } = settings;
  const { container = 'azure-webjobs-eventhub', layout = 'blobMetadata' } = checkpoints;
  const connection = messagingConnectionOf(settings);
  const hub = connection.entityPath ?? settings.eventHub;
  if (hub === undefined)
    throw new SourceError('InvalidSettings', 'set eventHub: the connection string has no EntityPath');
  const prefixes = BLOB_PREFIXES[layout]({ host: connection.url.hostname, hub, group });
  const storage = openStorageClient(storageConnectionOf(checkpoints, 'blob'), settings, context);
  let client: EventHubClient | undefined;

  async function progressOf(partition: Partition, signal: AbortSignal): Promise<Progress> {
    const paths = partition.retained === 0 ? [] : prefixes.map((prefix) => `${container}/${prefix}${partition.id}`);
    return { ...partition, checkpoint: await readCheckpoint(storage, paths, layout, signal) };
  }

  return {
    async read(signal) {
      client ??= openEventHubClient({ ...connection, hub }, settings, context);
      const partitions = await client.partitions(signal);
      return measurementOf(await mapLimited(partitions, BLOBS_AT_ONCE, (partition) => progressOf(partition, signal)));
    },
    close() {
      storage.close();
      client?.close();
    },
  };
};
