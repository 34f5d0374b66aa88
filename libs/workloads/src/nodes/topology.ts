// A pod's required rules about other pods: affinity, anti-affinity and spread.
import type { Plain } from '@tideline/contracts';
import { TopologyRuleType, type TopologyRule } from '@tideline/contracts/nodes';
import { fingerprintOf } from '@tideline/api/signal';
import type { LabelSelector, Labels, PodSelector } from './selector.ts';

interface Term {
  topologyKey: string;
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
}

interface AffinityTerm extends Term {
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
}

interface SpreadConstraint extends Term {
  maxSkew: number;
  minDomains?: number;
  whenUnsatisfiable: string;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
}

interface Affinity {
  requiredDuringSchedulingIgnoredDuringExecution?: AffinityTerm[];
}

export interface TopologySpec {
  affinity?: { podAffinity?: Affinity; podAntiAffinity?: Affinity };
  topologySpreadConstraints?: SpreadConstraint[];
}

/** The pod that has the rules. */
export interface Ruled {
  namespace: string;
  labels: Labels;
}

export interface Rule extends Omit<Plain<TopologyRule>, 'selector'> {
  pods: PodSelector;
}

export const PLAIN_RULE = { maxSkew: 0, minDomains: 0, ignoresAffinity: false, honorsTaints: false };

const requiredOf = (affinity?: Affinity): AffinityTerm[] =>
  affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];

function podsOf(term: AffinityTerm, { namespace, labels }: Ruled): PodSelector {
  // A term without a selector selects no pod.
  const { labelSelector = { matchExpressions: [{ key: '', operator: 'Exists' }] }, matchLabelKeys = [] } = term;
  const own = matchLabelKeys.flatMap((key) => (Object.hasOwn(labels, key) ? [[key, labels[key]]] : []));
  const matchLabels = { ...labelSelector.matchLabels, ...(Object.fromEntries(own) as Labels) };
  const selector = own.length > 0 ? { ...labelSelector, matchLabels } : labelSelector;
  // Namespaces' labels are not watched, so a selector for some of them stands for all.
  const listed = term.namespaces?.length ? term.namespaces : [namespace];
  const namespaces = term.namespaceSelector ? undefined : listed;
  return { id: fingerprintOf({ selector, namespaces }), selector, namespaces };
}

export function rulesOf({ affinity, topologySpreadConstraints = [] }: TopologySpec, pod: Ruled): Rule[] {
  const ruleOf = (type: TopologyRuleType, term: Term): Rule => ({
    ...PLAIN_RULE,
    type,
    topologyKey: term.topologyKey,
    pods: podsOf(term, pod),
  });
  const spreadOf = (term: SpreadConstraint): Rule => ({
    ...ruleOf(TopologyRuleType.SPREAD, term),
    maxSkew: term.maxSkew,
    minDomains: term.minDomains ?? 0,
    ignoresAffinity: term.nodeAffinityPolicy === 'Ignore',
    honorsTaints: term.nodeTaintsPolicy === 'Honor',
  });
  return [
    ...requiredOf(affinity?.podAffinity).map((term) => ruleOf(TopologyRuleType.AFFINITY, term)),
    ...requiredOf(affinity?.podAntiAffinity).map((term) => ruleOf(TopologyRuleType.ANTI_AFFINITY, term)),
    ...topologySpreadConstraints.filter((term) => term.whenUnsatisfiable !== 'ScheduleAnyway').map(spreadOf),
  ];
}

export function unmodelledAffinityIn({ affinity }: TopologySpec): string | undefined {
  const [term, ...others] = requiredOf(affinity?.podAffinity);
  if (others.length > 0) return 'has several pod affinity terms, which is not modelled';
  const selectsNamespaces = Object.keys(term?.namespaceSelector ?? {}).length > 0;
  return selectsNamespaces ? 'has pod affinity with a namespaceSelector, which is not modelled' : undefined;
}
