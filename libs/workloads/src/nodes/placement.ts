// Describes where pods are, for the decision on which nodes a pool can do without.
import type { Plain } from '@tideline/contracts';
import { TopologyRuleType, type Host, type PlacedPods, type Placement } from '@tideline/contracts/nodes';
import type { NodeScalerSpec } from '@tideline/api/node-scaler';
import { MAX_CLASH_NAMES } from '@tideline/scaling/nodes';
import { judgeDisruption } from './disruption.ts';
import { ownerIn, type Owners } from './exclusion.ts';
import { STEERED_TAINT } from './marks.ts';
import type { NodeRecord } from './node-record.ts';
import type { PodRecord } from './pod-record.ts';
import type { ClusterRecords } from './records.ts';
import { indexSelectors } from './selector.ts';
import { PLAIN_RULE } from './topology.ts';
import { mountsOf } from './volumes.ts';

type Group = Plain<PlacedPods>;

export interface Placed {
  cluster: ClusterRecords;
  owners: Owners;
  podsOn(node: NodeRecord): PodRecord[];
  /** Whether a pod goes with its node, as one that cannot start does. */
  follows(pod: PodRecord): boolean;
}

const workloadOf = ({ owner, namespace, name }: PodRecord): string =>
  owner ? `${owner.kind} ${namespace}/${owner.name}` : `Pod ${namespace}/${name}`;

// A host port is anti-affinity on the node, against whatever has that port.
function rulesOf({ footprint: { rules, hostPorts } }: PodRecord): Group['rules'] {
  return [
    ...rules.map(({ pods, ...rule }) => ({ ...rule, selector: pods.id })),
    ...hostPorts.map((selector) => ({
      ...PLAIN_RULE,
      type: TopologyRuleType.ANTI_AFFINITY,
      topologyKey: '',
      selector,
    })),
  ];
}

function labelKeysOf(groups: Group[]): Set<string> {
  const terms = groups.flatMap(({ shape }) => [
    ...(shape?.terms ?? []),
    ...(shape?.confines.flatMap((each) => each.terms) ?? []),
  ]);
  return new Set([
    ...terms.flatMap(({ requirements }) => requirements.map(({ key }) => key)),
    ...groups.flatMap(({ rules }) => rules.map(({ topologyKey }) => topologyKey)),
  ]);
}

function rolloutIn(
  { cluster, owners }: Placed,
  inPool: PodRecord[],
): Pick<Plain<Placement>, 'rollout' | 'rolloutAtMs'> {
  const rolling = new Set(inPool.map((pod) => ownerIn(owners, pod)).filter((owner) => owner?.rollout?.rolling));
  const pods = rolling.size > 0 ? cluster.pods.filter((pod) => rolling.has(ownerIn(owners, pod))) : [];
  const [newest] = pods.sort((a, b) => b.createdAtMs - a.createdAtMs || (a.name < b.name ? -1 : 1));
  return newest ? { rollout: workloadOf(newest), rolloutAtMs: newest.createdAtMs } : {};
}

export function placementOf(placed: Placed, pool: NodeRecord[], { consolidation }: NodeScalerSpec): Plain<Placement> {
  const { cluster, owners } = placed;
  const selectors = cluster.pods.flatMap(({ footprint }) => footprint.rules.map(({ pods }) => pods));
  const selecting = indexSelectors(selectors);
  const disruptionOf = judgeDisruption(cluster, owners, consolidation?.singleReplicas);
  const groups: Group[] = [];
  const indexes = new Map<string, number>();

  /** A pod, as far as the rules of other pods are concerned. */
  function neighbour(pod: PodRecord): Group {
    const selectedBy = [...selecting(pod).map(({ id }) => id), ...pod.footprint.hostPorts];
    const state = { follows: true, terminating: pod.state !== 'live', replaceFirst: false, replaced: false };
    return { workload: '', rules: rulesOf(pod).slice(0, MAX_CLASH_NAMES), selectedBy, ...state };
  }

  function resident(pod: PodRecord): Group {
    const mounts = mountsOf(cluster.storage, pod.namespace, pod.footprint.claims);
    const requests = { ...pod.footprint.requests, ...mounts.attachments };
    const shape = { requests, ...pod.constraints, repels: [], matches: [], confines: mounts.confines };
    const group = { ...neighbour(pod), shape };
    if (group.terminating || placed.follows(pod)) return group;
    const excess = group.rules.length === MAX_CLASH_NAMES ? { pin: 'has more rules than are modelled' } : {};
    return { ...group, workload: workloadOf(pod), follows: false, ...disruptionOf(pod, mounts), ...excess };
  }

  function indexOf(group: Group): number {
    const key = JSON.stringify(group);
    const index = indexes.get(key) ?? groups.push(group) - 1;
    indexes.set(key, index);
    return index;
  }

  function hostOf(node: NodeRecord, inPool: boolean): Omit<Plain<Host>, 'node'> {
    const pods = placed.podsOn(node);
    const kept = inPool
      ? pods.map(resident)
      : pods.map(neighbour).filter((pod) => pod.rules.length + pod.selectedBy.length > 0);
    return {
      name: node.name,
      pods: kept.map(indexOf),
      podNames: inPool && node.draining ? pods.map(({ namespace, name }) => `${namespace}/${name}`) : [],
      unmarked: inPool ? pods.filter((pod) => pod.state === 'live' && pod.mobility.unmarked).length : 0,
    };
  }

  const members = new Set(pool);
  const hosts = (selectors.length > 0 ? cluster.nodes : pool).map((node) => ({
    node,
    host: hostOf(node, members.has(node)),
  }));
  const keys = labelKeysOf(groups);
  const described = hosts.map(({ node, host }) => {
    const labels = Object.fromEntries(Object.entries(node.template.labels).filter(([key]) => keys.has(key)));
    const taints = node.template.taints.filter(({ key }) => key !== STEERED_TAINT);
    const allocatable = members.has(node)
      ? { ...node.template.allocatable, ...cluster.storage?.attachable(node.name) }
      : {};
    return { ...host, node: { labels, taints, allocatable } };
  });
  return {
    hosts: described,
    groups,
    ...rolloutIn(
      placed,
      pool.flatMap((node) => placed.podsOn(node)),
    ),
  };
}
