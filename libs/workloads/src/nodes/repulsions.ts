import { MAX_CLASH_NAMES } from '@tideline/scaling/nodes';
import { TopologyRuleType } from '@tideline/contracts/nodes';
import { HOSTNAME, type Footprint } from './pod-spec.ts';
import { indexSelectors, type Labels, type PodSelector } from './selector.ts';

export interface Clashes {
  repels: string[];
  matches: string[];
}

export type FindClashes = (pod: { namespace: string; labels: Labels; footprint: Footprint }) => Clashes;

/** Past the limit a clash goes unseen, until the scheduler refuses the pod. */
export function clashList(names: string[]): string[] {
  return names.length > 1 ? [...new Set(names)].slice(0, MAX_CLASH_NAMES) : names;
}

function repelledBy({ rules }: Footprint): PodSelector[] {
  return rules
    .filter(({ type, topologyKey }) => type === TopologyRuleType.ANTI_AFFINITY && topologyKey === HOSTNAME)
    .map(({ pods }) => pods);
}

/** Works out, for any pod, which of the footprints' host anti-affinity terms it has and which select it. */
export function indexRepulsions(footprints: Footprint[]): FindClashes {
  const selecting = indexSelectors(footprints.flatMap(repelledBy));
  return (pod) => {
    const namesOf = (selectors: PodSelector[]): string[] =>
      clashList([...selectors.map(({ id }) => id), ...pod.footprint.hostPorts]);
    return { repels: namesOf(repelledBy(pod.footprint)), matches: namesOf(selecting(pod)) };
  };
}
