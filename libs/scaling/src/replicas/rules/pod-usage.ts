import type { Plain } from '@tideline/contracts';
import type { PodGroup } from '@tideline/contracts/evaluation';
import { clamp, MAX_COUNT, roundDown, roundUp } from '../../basics/counts.ts';
import { figure, percent } from '../../basics/wording.ts';
import { targetOf } from '../../signals/index.ts';
import { unreserved, type Situation } from '../situation.ts';
import { isTolerated, tolerate, type Proposal, type Rule } from './rule.ts';

type Group = Plain<PodGroup>;

const NO_PODS: Group = { count: 0, usage: 0, requests: 0 };

/** How to compare a group's usage with its target. */
interface Gauge {
  code: string;
  describe(group: Group): string;
  ratio(group: Group): number;
  /** What a group uses when it is fully loaded. */
  fullUsage(group: Group): number;
}

function utilizationGauge(target: number): Gauge {
  // Whole percent, as the HPA has it.
  const share = ({ usage, requests = 0 }: Group): number => (usage > 0 ? roundDown((100 * usage) / requests) / 100 : 0);
  return {
    code: 'Utilization',
    describe: (group) => `${percent(share(group))} of requests, against a target of ${percent(target)}`,
    ratio: (group) => share(group) / target,
    fullUsage: ({ requests = 0 }) => requests * Math.max(1, target),
  };
}

function averageGauge(target: number): Gauge {
  return {
    code: 'PerReplica',
    describe: ({ usage, count }) => `${figure(usage / count)} a pod, against a target of ${figure(target)}`,
    ratio: ({ usage, count }) => usage / count / target,
    fullUsage: ({ count }) => count * target,
  };
}

function join(known: Group, assumed: Group, usage: number): Group {
  return {
    count: known.count + assumed.count,
    usage: known.usage + usage,
    requests: (known.requests ?? 0) + (assumed.requests ?? 0),
  };
}

function replicasFor(ratio: number, { count }: Group): number {
  return roundUp(clamp(ratio, 0, MAX_COUNT) * count || 0);
}

/** Assumes of the pods without a measurement whatever argues against the change, and moves only if it still stands. */
function cautiously(
  proposal: Proposal,
  { ratio, growing, group }: { ratio: number; growing: boolean; group: Group },
  situation: Situation,
): Proposal {
  const kept = unreserved(situation);
  const stands = (growing ? ratio > 1 : ratio < 1) && !isTolerated(ratio, situation);
  const replicas = stands ? (growing ? Math.max : Math.min)(kept, replicasFor(ratio, group)) : kept;
  return {
    ...proposal,
    replicas,
    finding: `${proposal.finding}, counting the other pods as ${growing ? 'idle' : 'busy'}`,
  };
}

/** CPU or memory, as a share of requests or an average, with the HPA's care for unready and unmeasured pods. */
export const podUsage: Rule = (evidence, { signal }, situation) => {
  const { measured = NO_PODS, unready = NO_PODS, unmeasured = NO_PODS } = evidence.pods ?? {};
  const gauge = signal.utilization ? utilizationGauge(signal.utilization) : averageGauge(targetOf(signal, evidence));
  const ratio = gauge.ratio(measured);
  const proposal = {
    code: gauge.code,
    finding: `of ${figure(measured.count)} measured is ${gauge.describe(measured)}`,
    replicas: replicasFor(ratio, measured),
    values: { value: evidence.value, ratio, pods: measured.count },
  };
  const growing = ratio > 1;
  const group = growing
    ? join(join(measured, unmeasured, 0), unready, 0)
    : join(measured, unmeasured, gauge.fullUsage(unmeasured));
  if (group.count > measured.count)
    return cautiously(proposal, { ratio: gauge.ratio(group), growing, group }, situation);
  // Pods that the last change asked for may not exist yet.
  const replicas = growing ? Math.max(proposal.replicas, unreserved(situation)) : proposal.replicas;
  return tolerate({ ...proposal, replicas }, ratio, situation);
};
