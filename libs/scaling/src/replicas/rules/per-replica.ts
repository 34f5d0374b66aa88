import { figure } from '../../basics/wording.ts';
import { divide, targetOf } from '../../signals/index.ts';
import { unreserved } from '../situation.ts';
import { tolerate, type Rule } from './rule.ts';

/** One replica for each so much of the value. */
export const perReplica: Rule = (evidence, { signal }, situation) => {
  const { value } = evidence;
  const target = targetOf(signal, evidence);
  const proposal = {
    code: 'PerReplica',
    finding: `is ${figure(value)}, at ${figure(target)} for each replica`,
    replicas: divide(signal, evidence),
    values: { value, perReplica: target },
  };
  // A formula that gives the count itself has no target to be close to.
  if (signal.formula !== undefined && signal.perReplica === undefined) {
    return { ...proposal, code: 'Formula', finding: `comes to ${figure(value)}`, values: { value } };
  }
  return tolerate(proposal, value / (target * unreserved(situation)), situation);
};
