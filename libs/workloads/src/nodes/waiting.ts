// The pods that have no node, or make no use of the one that they have.
import type { Plain } from '@tideline/contracts';
import type { WaitingPods } from '@tideline/contracts/nodes';
import { fingerprintOf } from '@tideline/api/signal';
import { admit, refusalText, type QuotaRecord } from './admission.ts';
import { ownerIn, type Owners } from './exclusion.ts';
import type { OwnerRecord } from './owner-record.ts';
import type { PodRecord } from './pod-record.ts';
import type { Constraints, Footprint } from './pod-spec.ts';
import type { ClusterRecords } from './records.ts';
import type { FindClashes } from './repulsions.ts';
import type { Rule } from './topology.ts';
import type { Unit } from './unit.ts';
import { mountsOf, type Storage } from './volumes.ts';

/** Some equal pods that have no node. */
export interface Unplaced extends Unit {
  example: string;
  count: number;
  footprint: Footprint;
  constraints: Constraints;
  refused: boolean;
  /** Absent for pods that have yet to be created. */
  createdAtMs?: number;
  obstacle?: string | undefined;
  /** What is not modelled about them. */
  unmodelled?: string | undefined;
}

/** A group, with what its shape does not say. */
export interface Waiting {
  pods: Plain<WaitingPods>;
  sample: Unplaced;
}

const MAX_EXAMPLES = 3;
const MAX_COUNT = 1_000_000;

function wantedBy({ replicas, job }: OwnerRecord, succeededPods: number): number {
  if (!job) return replicas;
  // A pod's success shows before its Job counts it, and must not look like a pod that is missing.
  const succeeded = Math.max(job.succeeded, succeededPods);
  if (job.completions === undefined) return succeeded > 0 ? 0 : replicas;
  return Math.min(replicas, job.completions - succeeded);
}

/** The sets of which no pod runs and some cannot start, as for want of an image, each with the oldest of those. */
export function failingSets(pods: PodRecord[]): (pod: PodRecord) => PodRecord | undefined {
  const keyOf = ({ namespace, set = '' }: PodRecord): string => `${namespace}/${set}`;
  const age = ({ createdAtMs, name }: PodRecord): string => `${String(createdAtMs)} ${name}`;
  const oldest = new Map<string, PodRecord>();
  const stuck = pods.filter((pod) => pod.stuck !== undefined && pod.set !== undefined && pod.state === 'live');
  for (const pod of stuck.sort((a, b) => (age(a) < age(b) ? 1 : -1))) oldest.set(keyOf(pod), pod);
  if (oldest.size === 0) return () => undefined;
  for (const pod of pods) if (pod.started && pod.state === 'live') oldest.delete(keyOf(pod));
  return (pod) => oldest.get(keyOf(pod));
}

type FindFailure = ReturnType<typeof failingSets>;

/** One such pod keeps its node, to show when the fault is mended. The others are no use on theirs. */
export function isFutile(pod: PodRecord, failureOf: FindFailure): boolean {
  return pod.stuck !== undefined && (failureOf(pod) ?? pod) !== pod;
}

const cannotStart = (first: PodRecord | undefined): string | undefined =>
  first && `${first.name} cannot start (${first.stuck ?? ''}), and no pod like it runs`;

interface Tally extends Record<PodRecord['state'], number> {
  newestAtMs: number;
  failure?: string | undefined;
}

function talliesOf(pods: PodRecord[], owners: Owners, failureOf: FindFailure): Map<OwnerRecord, Tally> {
  const tallies = new Map<OwnerRecord, Tally>();
  for (const pod of pods) {
    const owner = ownerIn(owners, pod);
    if (!owner || pod.mobility.replaced) continue;
    const tally = tallies.get(owner) ?? { live: 0, terminating: 0, succeeded: 0, newestAtMs: 0 };
    tally[pod.state] += 1;
    tally.newestAtMs = Math.max(tally.newestAtMs, pod.createdAtMs);
    tally.failure ??= cannotStart(failureOf(pod));
    tallies.set(owner, tally);
  }
  return tallies;
}

/** The pods that workloads want and have not created. Those that exist count by themselves, so each counts once. */
function missingPods(cluster: ClusterRecords, owners: Owners, failureOf: FindFailure): Unplaced[] {
  const tallies = talliesOf(cluster.pods, owners, failureOf);
  const refusals = new Map(
    cluster.refusals?.toSorted((a, b) => a.madeAtMs - b.madeAtMs).map((each) => [each.uid, each]),
  );
  const quotas = Map.groupBy(
    (cluster.quotas ?? []).map((quota): QuotaRecord => ({ ...quota, left: { ...quota.left } })),
    ({ namespace }) => namespace,
  );

  function obstacleOf(owner: OwnerRecord, tally: Tally | undefined): string | undefined {
    const event = refusals.get(owner.uid);
    const refusal = owner.refusal ?? (event && event.madeAtMs >= (tally?.newestAtMs ?? 0) ? event.message : undefined);
    return refusal === undefined ? tally?.failure : refusalText(refusal);
  }

  return [...owners.values()].flatMap((owner) => {
    const { namespace, name, apiVersion, kind, template } = owner;
    const tally = tallies.get(owner);
    const count = wantedBy(owner, tally?.succeeded ?? 0) - (tally?.live ?? 0);
    if (!template || kind === 'DaemonSet' || count <= 0) return [];
    const example = `${kind} ${namespace}/${name}`;
    const pods = {
      ...template,
      namespace,
      name,
      addOn: false,
      owner: { apiVersion, kind, name },
      example,
      refused: false,
    };
    const { admitted, obstacle } = admit(quotas.get(namespace) ?? [], template, count);
    const parts = [
      { ...pods, count: admitted, obstacle: obstacleOf(owner, tally) },
      { ...pods, count: count - admitted, obstacle },
    ];
    return parts.filter((part) => part.count > 0);
  });
}

export function unplacedPods(cluster: ClusterRecords, owners: Owners, failureOf: FindFailure): Unplaced[] {
  const pending = cluster.pods.flatMap((pod) => {
    const { waiting, namespace, name } = pod;
    // A gated pod is held back on purpose, perhaps for days, by a queueing system.
    if (pod.state !== 'live' || pod.follows || (waiting ? waiting.gated : !isFutile(pod, failureOf))) return [];
    const facts = {
      refused: waiting?.refused ?? false,
      obstacle: cannotStart(failureOf(pod)),
      unmodelled: pod.mobility.unmodelled,
    };
    return [{ ...pod, ...facts, example: `${namespace}/${name}`, count: 1 }];
  });
  return [...pending, ...missingPods(cluster, owners, failureOf)];
}

export interface Grouping {
  findClashes: FindClashes;
  /** The pools that exclude a unit. */
  ignoredBy(unit: Unit): string[];
  storage: Storage | undefined;
}

const namesOf = (rules: Rule[]): unknown[] => rules.map(({ type, topologyKey, pods }) => [type, topologyKey, pods.id]);

/** All that decides whether pods come to run, so that those which do not never stand for others that would. */
function identityOf(
  pods: Unplaced,
  grouping: Grouping,
): Omit<Plain<WaitingPods>, 'id' | 'count' | 'refused' | 'examples'> & { apart: unknown[] } {
  const { namespace, footprint, constraints, createdAtMs, example, unmodelled } = pods;
  const { confines, absent, unbound } = mountsOf(grouping.storage, namespace, footprint.claims);
  const missing = createdAtMs === undefined;
  return {
    shape: { requests: footprint.requests, ...constraints, ...grouping.findClashes(pods), confines },
    ignoredBy: grouping.ignoredBy(pods),
    missing,
    obstacle: pods.obstacle ?? (absent && `the PersistentVolumeClaim ${namespace}/${absent} does not exist`),
    apart: [missing && example, unbound && `${namespace}/${unbound}`, unmodelled, namesOf(footprint.rules)],
  };
}

export function groupByShape(unplaced: Unplaced[], grouping: Grouping): Waiting[] {
  const groups = new Map<string, Waiting>();
  for (const sample of unplaced) {
    const { apart, ...identity } = identityOf(sample, grouping);
    const key = JSON.stringify([identity, apart]);
    const group = groups.get(key) ?? {
      sample,
      pods: { ...identity, id: fingerprintOf([identity, apart]), count: 0, refused: 0, examples: [] },
    };
    groups.set(key, group);
    const { pods } = group;
    pods.count = Math.min(MAX_COUNT, pods.count + sample.count);
    if (sample.refused) pods.refused += sample.count;
    if (sample.createdAtMs !== undefined) {
      pods.newestAtMs = Math.max(pods.newestAtMs ?? 0, sample.createdAtMs);
      pods.oldestAtMs = Math.min(pods.oldestAtMs ?? Infinity, sample.createdAtMs);
    }
    // The first by name, so that the status does not depend on the order in which pods were seen.
    pods.examples = [...pods.examples, sample.example].sort().slice(0, MAX_EXAMPLES);
  }
  // What stalled while no scheduler looked at it starts afresh once one does.
  for (const { pods } of groups.values()) if (pods.refused > 0) pods.id += '!';
  return [...groups.values()].sort((a, b) => (a.pods.id < b.pods.id ? -1 : 1));
}
