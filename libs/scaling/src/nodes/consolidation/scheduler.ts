// A model of the scheduler's filters, to find out whether a node's pods would get places on the others.
import type { Plain } from '@tideline/contracts';
import { TopologyRuleType, type Placement, type PlacedPods, type TopologyRule } from '@tideline/contracts/nodes';
import { accepts, ANY_SHAPE, ROUNDING, untolerated, type Amounts, type Shape, type Template } from '../fit.ts';
import { largestFirst } from '../packing.ts';
import { UNDESCRIBED } from '../question.ts';

export type Group = Plain<PlacedPods> & { shape: Shape };
type Rule = Plain<TopologyRule>;

export interface Site extends Template {
  name: string;
  requested: Amounts;
  pods: Group[];
  /** For a draining node, in the order of `pods`. */
  podNames: string[];
  /** Emptied, and so taken to have been deleted. */
  gone: boolean;
}

export interface Scheduler {
  sites: ReadonlyMap<string, Site>;
  /**
   * Places the source's pods on the destinations, in the order given. If one finds no place, or `objection` finds
   * fault with the result, nothing changes and the reason is returned. Otherwise the source is gone.
   */
  empty(source: Site, attempt: Attempt): string | undefined;
}

export interface Attempt {
  pods: Group[];
  /** The first list that has a place for a pod gets it. */
  destinations: Site[][];
  objection?(): string | undefined;
}

const ATTACHABLE = 'attachable/';

/** The pods that need another node before theirs can go, largest first. */
export function moversOf({ pods, allocatable }: Site): Group[] {
  return largestFirst(
    pods.filter((pod) => !pod.follows && !pod.terminating),
    allocatable,
  );
}

/** How many such pods there is room for. */
export function roomFor({ requests }: Shape, { allocatable, requested }: Site): number {
  let most = Infinity;
  for (const name in requests) {
    const amount = requests[name] ?? 0;
    const offered = allocatable[name] ?? (name.startsWith(ATTACHABLE) ? Infinity : 0);
    if (amount > 0) most = Math.min(most, Math.floor((offered - (requested[name] ?? 0)) / amount + ROUNDING));
  }
  return Math.max(0, most);
}

/** The largest share that is requested of any resource. */
export function utilizationOf({ allocatable, requested }: Site): number {
  let most = 0;
  for (const name in requested) most = Math.max(most, (requested[name] ?? 0) / (allocatable[name] ?? Infinity) || 0);
  return most;
}

// The scheduler's default scoring favours the node with the least requested.
function loadOf({ allocatable: { cpu = Infinity, memory = Infinity }, requested }: Site): number {
  return (requested.cpu ?? 0) / cpu + (requested.memory ?? 0) / memory;
}

function suits({ shape }: Group, site: Site): boolean {
  return (
    roomFor(shape, site) > 0 &&
    accepts(shape.terms, site.labels) &&
    shape.confines.every(({ terms }) => accepts(terms, site.labels)) &&
    !untolerated(shape, site.taints)
  );
}

function domainOf({ name, labels }: Site, key: string): string | undefined {
  if (key === '') return name;
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Where the pods are that rules are about. */
interface Topology {
  sites: Site[];
  /** One entry for each pod. */
  sitesOf: Map<Group, Site[]>;
  selected: Map<string, Group[]>;
  /** By selector, the groups that keep those pods away, and over which label. */
  guards: Map<string, { group: Group; key: string }[]>;
}

/** One pod on its way, with those that have left the source before it. */
interface Moving {
  pod: Group;
  source: Site;
  left: Group[];
}

type Filter = (site: Site) => boolean;

function sitesWith({ sitesOf }: Topology, groups: Group[]): Site[] {
  return groups.flatMap((group) => sitesOf.get(group) ?? []).filter((site) => !site.gone);
}

function inDomainsOf(sites: Site[], key: string): Filter {
  const domains = new Set(sites.map((site) => domainOf(site, key)));
  domains.delete(undefined);
  return (site) => domains.has(domainOf(site, key));
}

function apartFrom(sites: Site[], key: string): Filter {
  const isNear = inDomainsOf(sites, key);
  return (site) => !isNear(site);
}

// The source is still a domain, however empty and although it is cordoned.
function spreadDomains({ sites }: Topology, { pod, source }: Moving, rule: Rule): Set<Site> {
  const keys = pod.rules.filter(({ type }) => type === TopologyRuleType.SPREAD).map((each) => each.topologyKey);
  const counts = (site: Site): boolean =>
    !site.gone &&
    keys.every((key) => domainOf(site, key) !== undefined) &&
    (rule.ignoresAffinity || accepts(pod.shape.terms, site.labels)) &&
    !(rule.honorsTaints && (site === source || untolerated(pod.shape, site.taints)));
  return new Set(sites.filter(counts));
}

function spreadFilter(topology: Topology, moving: Moving, rule: Rule): Filter {
  const { selector, topologyKey: key } = rule;
  const eligible = spreadDomains(topology, moving, rule);
  const counts = new Map([...eligible].map((site) => [domainOf(site, key), 0]));
  const count = (site: Site, by: number): void => {
    if (eligible.has(site)) counts.set(domainOf(site, key), (counts.get(domainOf(site, key)) ?? 0) + by);
  };
  const live = (topology.selected.get(selector) ?? []).filter((group) => !group.terminating);
  for (const site of sitesWith(topology, live)) count(site, 1);
  const evicted = [...moving.left, ...(moving.pod.replaceFirst ? [] : [moving.pod])];
  count(moving.source, -evicted.filter((group) => group.selectedBy.includes(selector)).length);
  const least = counts.size < rule.minDomains ? 0 : counts.values().reduce((a, b) => Math.min(a, b), Infinity);
  const self = moving.pod.selectedBy.includes(selector) ? 1 : 0;
  return (site) => (counts.get(domainOf(site, key)) ?? Infinity) + self - least <= rule.maxSkew;
}

function ruleFilter(topology: Topology, moving: Moving, rule: Rule): Filter {
  if (rule.type === TopologyRuleType.SPREAD) return spreadFilter(topology, moving, rule);
  const selected = topology.selected.get(rule.selector) ?? [];
  // A pod repels others until it has ended, so those on the source still do.
  if (rule.type === TopologyRuleType.ANTI_AFFINITY) return apartFrom(sitesWith(topology, selected), rule.topologyKey);
  const staying = selected.filter((group) => !group.terminating);
  const partners = sitesWith(topology, staying).filter((site) => site !== moving.source);
  return inDomainsOf(partners, rule.topologyKey);
}

function filtersOf(topology: Topology, moving: Moving): Filter[] {
  const { rules, selectedBy } = moving.pod;
  const guards = selectedBy.flatMap((selector) => topology.guards.get(selector) ?? []);
  return [
    ...rules.map((rule) => ruleFilter(topology, moving, rule)),
    ...guards.map(({ group, key }) => apartFrom(sitesWith(topology, [group]), key)),
  ];
}

function leastLoaded(sites: Site[], passes: Filter): Site | undefined {
  let best: Site | undefined;
  let bestLoad = Infinity;
  for (const site of sites) {
    const load = loadOf(site);
    if (load < bestLoad && passes(site)) [best, bestLoad] = [site, load];
  }
  return best;
}

function request({ requested }: Site, { shape: { requests } }: Group, times: number): void {
  for (const name in requests) requested[name] = (requested[name] ?? 0) + times * (requests[name] ?? 0);
}

function bind({ sitesOf }: Topology, site: Site, pod: Group): void {
  site.pods.push(pod);
  addTo(sitesOf, pod, site);
  request(site, pod, 1);
}

function unbindLast({ sitesOf }: Topology, site: Site): void {
  const pod = site.pods.pop();
  if (!pod) return;
  sitesOf.get(pod)?.pop();
  request(site, pod, -1);
}

function topologyOf({ hosts, groups: given }: Plain<Placement>): Topology {
  const topology: Topology = { sites: [], sitesOf: new Map(), selected: new Map(), guards: new Map() };
  const groups = given.map((group) => ({ ...group, shape: group.shape ?? ANY_SHAPE }));
  for (const group of groups) {
    for (const selector of group.selectedBy) addTo(topology.selected, selector, group);
    for (const { type, selector, topologyKey: key } of group.rules) {
      if (type === TopologyRuleType.ANTI_AFFINITY) addTo(topology.guards, selector, { group, key });
    }
  }
  for (const { name, node: { labels, taints, allocatable } = UNDESCRIBED, pods, podNames } of hosts) {
    const site: Site = { name, labels, taints, allocatable, requested: {}, pods: [], podNames, gone: false };
    topology.sites.push(site);
    for (const pod of pods.flatMap((index) => groups[index] ?? [])) bind(topology, site, pod);
  }
  return topology;
}

export function createScheduler(placement: Plain<Placement>): Scheduler {
  const topology = topologyOf(placement);

  function placeAll(source: Site, { pods, destinations }: Attempt, used: Site[]): string | undefined {
    for (const [index, pod] of pods.entries()) {
      const filters = filtersOf(topology, { pod, source, left: pods.slice(0, index) });
      const isOther = (site: Site): boolean => site !== source && !site.gone;
      const passes: Filter = (site) => isOther(site) && suits(pod, site) && filters.every((filter) => filter(site));
      const site = destinations.reduce<Site | undefined>(
        (found, list) => found ?? leastLoaded(list, passes),
        undefined,
      );
      if (!site) {
        const hasRoom = destinations.some((list) => list.some((each) => isOther(each) && roomFor(pod.shape, each) > 0));
        const lacking = hasRoom ? 'that its selectors, volumes, affinity and spread allow' : 'with room';
        return `a pod of ${pod.workload} has no other node ${lacking}`;
      }
      bind(topology, site, pod);
      used.push(site);
    }
    return undefined;
  }

  return {
    sites: new Map(topology.sites.map((site) => [site.name, site])),
    empty(source, attempt) {
      const used: Site[] = [];
      const unplaced = placeAll(source, attempt, used);
      source.gone = true;
      const problem = unplaced ?? attempt.objection?.();
      source.gone = problem === undefined;
      if (!source.gone) for (const site of used.reverse()) unbindLast(topology, site);
      return problem;
    },
  };
}
