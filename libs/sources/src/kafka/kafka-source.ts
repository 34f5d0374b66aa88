import { AuthenticationError, ProtocolError } from '@platformatic/kafka';
import type { SourceSettings } from '@tideline/api/sources';
import { endpointsOf, parseServerList } from '@tideline/connections';
import { signInContextOf } from '../cloud/identity.ts';
import type { SourceFactory } from '../factory.ts';
import { causesOf, messageOf, SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';
import { createKafkaCluster, type KafkaTarget } from './cluster.ts';
import { groupStateOf, type GroupState } from './group-state.ts';
import { createLagMeter, hasCommit, positionOf } from './lag.ts';
import type { LogWatcher } from './log-watcher.ts';
import { createMarkerSkipper } from './markers.ts';
import { coordinatorOf, readOffsets, type GroupOffsets } from './offsets.ts';

const GROUP_STATE_VALID_MS = 5000;

const NO_COMMITS =
  'the group has no commits, so its topics are unknown and one replica is kept to make some; ' +
  "check the group's name and that the user may describe its topics, or set topic";
const MARKERS_UNSEEN =
  "a partition stays one offset behind, as after a transaction's marker; grant Read on the topic, so that it can be told from a record";

function classify(error: unknown): unknown {
  const causes = causesOf(error);
  if (causes.some((cause) => cause instanceof SourceError)) return error;
  const code = String(causes.find((cause) => cause instanceof ProtocolError)?.apiId ?? '');
  if (code === 'UNKNOWN_TOPIC_OR_PARTITION') return new SourceError('NotFound', 'the topic does not exist');
  // The client also calls it an authentication error when the connection breaks during a login.
  const refused = /AUTHORIZATION|SASL/.test(code) || causes.at(-1) instanceof AuthenticationError;
  return refused ? new SourceError('AuthenticationFailed', messageOf(error)) : error;
}

/** Java clients take any listener's name before an address. The usual names also say how to connect. */
function targetOf({ brokers = '', sasl, tls }: SourceSettings<'kafka'>): KafkaTarget {
  const urls = parseServerList('brokers', brokers, { plaintext: 9092, sasl_ssl: 9092, '*': 9092 });
  return { seeds: endpointsOf(urls), sasl, tls: tls ?? (/(^|[_+])ssl$/.test(urls[0].scheme) ? {} : undefined) };
}

export const createKafkaSource: SourceFactory<'kafka'> = (settings, context) => {
  const { pool, clock } = context;
  const target = targetOf(settings);
  // A cloud identity belongs to its namespace.
  const owner = settings.sasl?.aws && context.requester.namespace;
  const lease = pool.acquire(['kafka', target, owner], () => createKafkaCluster(signInContextOf(context), target));
  const cluster = lease.value;
  const measure = createLagMeter(settings);
  const skipMarkers = createMarkerSkipper(cluster, clock, (partition) => positionOf(partition, settings));
  let group: { state: GroupState; untilMs: number } | undefined;
  let hint: (() => void) | undefined;
  let watchers: LogWatcher[] = [];

  function waitAtEnds(partitions: GroupOffsets[]): void {
    const onGrowth = hint;
    if (!onGrowth) return;
    for (const watcher of watchers) watcher.cancel(onGrowth);
    watchers = [...Map.groupBy(partitions, ({ leader }) => leader)].map(([leader, ends]) => {
      const { logs } = cluster.broker(leader);
      logs.wait(
        onGrowth,
        ends.map((log) => ({ ...log, end: log.highWatermark })),
      );
      return logs;
    });
  }

  async function groupState(signal: AbortSignal): Promise<GroupState> {
    if (group && clock.monotonic() < group.untilMs) return group.state;
    const coordinator = cluster.broker(await coordinatorOf(cluster, signal, settings.group));
    // Kafka's look-alikes do not all answer this, and the lag can be told without it.
    const state = await coordinator
      .ask(signal, (connection) => groupStateOf(connection, settings.group))
      .catch(() => ({}));
    group = { state, untilMs: clock.monotonic() + GROUP_STATE_VALID_MS };
    return state;
  }

  async function readLag(signal: AbortSignal): Promise<Measurement> {
    const offsets = await readOffsets(cluster, signal, settings);
    const needsState = settings.ignoreStuck === true || offsets.length === 0 || !offsets.every(hasCommit);
    const { hasMembers, isShareGroup } = needsState ? await groupState(signal) : {};
    if (isShareGroup)
      throw new SourceError('InvalidSettings', `${settings.group} is a share group; only consumer groups can be read`);
    // Only a consumer can bring back commits that have expired.
    if (offsets.length === 0) return { value: 1, active: true, warnings: [NO_COMMITS] };
    const { partitions, denied } = await skipMarkers(offsets, signal);
    const measurement = measure(partitions, clock.monotonic(), hasMembers);
    waitAtEnds(measurement.value === 0 ? partitions : []);
    return denied ? { ...measurement, warnings: [MARKERS_UNSEEN] } : measurement;
  }

  return {
    async read(signal) {
      try {
        return await readLag(signal);
      } catch (error) {
        context.conceal(cluster.token() ?? '');
        throw classify(error);
      }
    },
    watch(onGrowth) {
      hint = onGrowth;
      return () => {
        waitAtEnds([]);
        hint = undefined;
      };
    },
    close() {
      lease.release();
    },
  };
};
