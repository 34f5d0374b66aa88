// With a pool for each zone, pods that have a rule about zones are bought for in the zones that the rule allows.
import type { Plain } from '@tideline/contracts';
import { TopologyRuleType, type NodeTemplate, type WaitingPods } from '@tideline/contracts/nodes';
import { accepts } from '@tideline/scaling/nodes';
import type { ClusterRecords } from './records.ts';
import { indexSelectors } from './selector.ts';
import type { Rule } from './topology.ts';
import type { Waiting } from './waiting.ts';

type Pods = Plain<WaitingPods>;
/** How many of a rule's pods each zone has. */
type Counts = Map<string, number>;

function confined(pods: Pods, key: string, zones: string[], count: number): Pods[] {
  if (count <= 0 || !pods.shape) return [];
  const confines = [...pods.shape.confines, { terms: [{ requirements: [{ key, operator: 'In', values: zones }] }] }];
  const id = `${pods.id}:${zones.join(',')}`;
  return [{ ...pods, id, shape: { ...pods.shape, confines }, count, refused: Math.min(pods.refused, count) }];
}

/** Raises the emptiest zones together, and returns what each gained. */
function level(counts: Counts, zones: string[], count: number): number[] {
  const before = zones.map((zone) => counts.get(zone) ?? 0);
  const rising = before.toSorted((a, b) => a - b);
  let [sum, height] = [count, Infinity];
  for (const [index, each] of rising.entries()) height = Math.min(height, Math.floor((sum += each) / (index + 1)));
  let left = count - before.reduce((total, each) => total + Math.max(0, height - each), 0);
  return before.map((each) => (each > height ? 0 : height - each + (left-- > 0 ? 1 : 0)));
}

interface Zoning {
  zones: string[];
  counts: Counts;
  /** Whether the rule is about the very pods that have it. */
  selectsItself: boolean;
}

function split(pods: Pods, { type, topologyKey: key }: Rule, { zones, counts, selectsItself }: Zoning): Pods[] {
  const taken = zones.filter((zone) => counts.has(zone));
  if (type === TopologyRuleType.AFFINITY) return taken.length > 0 ? confined(pods, key, taken, pods.count) : [pods];
  const open = type === TopologyRuleType.SPREAD ? zones : zones.filter((zone) => !counts.has(zone));
  if (open.length === 0) return [pods];
  if (!selectsItself) return confined(pods, key, open, pods.count);
  const placed = type === TopologyRuleType.SPREAD ? pods.count : Math.min(pods.count, open.length);
  const gains = level(counts, open, placed);
  const parts = open.flatMap((zone, index) => {
    const gain = gains[index] ?? 0;
    if (gain > 0) counts.set(zone, (counts.get(zone) ?? 0) + gain);
    return confined(pods, key, [zone], gain);
  });
  const count = pods.count - placed;
  return count > 0 ? [...parts, { ...pods, count, refused: Math.min(pods.refused, count) }] : parts;
}

/** Divides each group by the first of its rules whose label tells two pools apart. */
export function divideByZone(waiting: Waiting[], templates: Plain<NodeTemplate>[], cluster: ClusterRecords): Pods[] {
  const dividesPools = ({ topologyKey }: Rule): boolean =>
    new Set(templates.flatMap(({ labels }) => labels[topologyKey] ?? [])).size > 1;
  const ruled = waiting.map((each) => ({
    ...each,
    rule: each.pods.obstacle ? undefined : each.sample.footprint.rules.find(dividesPools),
  }));
  const selectors = ruled.flatMap(({ rule }) => rule?.pods ?? []);
  if (selectors.length === 0) return waiting.map(({ pods }) => pods);

  const selecting = indexSelectors(selectors);
  const labelsOf = new Map(cluster.nodes.map(({ name, template }) => [name, template.labels]));
  const placed = cluster.pods.filter((pod) => pod.state === 'live' && pod.node !== undefined);
  const selected = Map.groupBy(
    placed.flatMap((pod) => selecting(pod).map(({ id }) => ({ id, labels: labelsOf.get(pod.node ?? '') }))),
    ({ id }) => id,
  );
  // Shared, so that a workload's pending pods and those still to come are spread as one.
  const known = new Map<string, Counts>();
  function countsOf({ pods: { id }, topologyKey: key }: Rule): Counts {
    const zones = (): string[] => selected.get(id)?.flatMap(({ labels }) => labels?.[key] ?? []) ?? [];
    const counts =
      known.get(`${id} ${key}`) ??
      new Map([...Map.groupBy(zones(), (zone) => zone)].map(([zone, { length }]) => [zone, length]));
    known.set(`${id} ${key}`, counts);
    return counts;
  }

  return ruled.flatMap(({ pods, sample, rule }) => {
    if (!rule || pods.shape?.confines.length) return [pods];
    const key = rule.topologyKey;
    const terms = sample.constraints.terms.map(({ requirements }) => ({
      requirements: requirements.filter((each) => each.key === key),
    }));
    const zones = new Set(templates.flatMap(({ labels }) => (accepts(terms, labels) ? (labels[key] ?? []) : [])));
    const selectsItself = selecting(sample).some(({ id }) => id === rule.pods.id);
    return split(pods, rule, { zones: [...zones].sort(), counts: countsOf(rule), selectsItself });
  });
}
