import { MAX_COUNT, roundDown, roundUp } from '../../basics/counts.ts';
import { figure } from '../../basics/wording.ts';
import { unreserved } from '../situation.ts';
import { tolerate, type Rule } from './rule.ts';

/** For a value that more replicas bring down, such as a latency. */
export const targetValue: Rule = ({ value }, { signal, basis }, situation) => {
  const { targetValue: target = 1 } = signal;
  const { readyReplicas: ready, reserved } = basis ?? situation.workload;
  const ratio = value / target;
  const scaled = roundUp(Math.min(ratio, MAX_COUNT) * Math.max(0, ready - reserved));
  // Few ready replicas must not shrink a workload that is over its target, and none say nothing about its size.
  const keeps = ratio > 1 || (ready === 0 && value > 0);
  const proposal = {
    code: 'TargetValue',
    finding: `is ${figure(value)} with ${figure(ready)} ready, against a target of ${figure(target)}`,
    replicas: keeps ? Math.max(scaled, unreserved(situation)) : scaled,
    values: { value, target, ready },
  };
  return tolerate(proposal, ratio, situation);
};

/** For a value that more replicas push up, such as a database's load. It always allows one replica. */
export const targetValueCeiling: Rule = ({ value }, { signal, basis }, situation) => {
  const { targetValue: target = 1 } = signal;
  const { replicas } = basis ?? situation.workload;
  return {
    code: 'TargetValue',
    finding: `is ${figure(value)} at a count of ${figure(replicas)}, against a limit of ${figure(target)}`,
    replicas: value > 0 ? Math.max(1, roundDown((Math.max(1, replicas) * target) / value)) : MAX_COUNT,
    values: { value, target, replicas },
  };
};
