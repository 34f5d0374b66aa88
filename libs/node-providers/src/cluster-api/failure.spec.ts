import { expect, it } from 'vitest';
import { failureOf } from './failure.ts';

const since = '2027-01-01T00:00:00Z';
const after = (seconds: number) => Date.parse(since) + seconds * 1000;
const condition = (type: string, reason: string, more = {}) => ({
  conditions: [{ type, status: 'False', reason, lastTransitionTime: since, ...more }],
});
const scalingUp = (message: string) => condition('ScalingUp', 'ScalingUp', { status: 'True', message });

it.each([
  ['no status', undefined],
  ['bootstrap data on its way', condition('BootstrapConfigReady', 'NotReady')],
  ['an instance that boots', condition('InfrastructureReady', 'InstanceNotReady', { severity: 'Warning' })],
  ['a Node that has not registered', condition('NodeHealthy', 'NodeDoesNotExist')],
  ['a passing error of the controller', condition('InfrastructureReady', 'InternalError', { status: 'Unknown' })],
  ['plain growth', scalingUp('Scaling up from 0 to 2 replicas')],
  ['too few replicas so far', condition('Available', 'WaitingForAvailableMachines', { severity: 'Warning' })],
  ['trouble with another Machine', condition('MachineSetReady', 'NodeNotFound @ Machine/a', { severity: 'Error' })],
])('is no failure, however long it lasts: %s', (_, status) => {
  expect(failureOf(status, after(3600))).toBeUndefined();
});

it.each([
  [
    condition('InfrastructureReady', 'InstanceProvisionFailed', { message: 'no room' }),
    'InstanceProvisionFailed: no room',
  ],
  [{ v1beta2: condition('BootstrapConfigReady', 'ObjectDoesNotExist') }, 'ObjectDoesNotExist'],
  [
    { deprecated: { v1beta1: condition('InfrastructureReady', 'InstanceStopped', { severity: 'Error' }) } },
    'InstanceStopped',
  ],
  [condition('MachineSetReady', 'InfrastructureTemplateCloningFailed'), 'InfrastructureTemplateCloningFailed'],
  [scalingUp('Scaling up is blocked because:\n* no template'), 'Scaling up is blocked because: * no template'],
])('is a failure once it has lasted a minute: %j', (status, words) => {
  expect([failureOf(status, after(59)), failureOf(status, after(60))]).toEqual([undefined, words]);
});

it.each([
  [{ failureMessage: 'bad image', phase: 'Failed' }, 'bad image'],
  [{ deprecated: { v1beta1: { failureReason: 'CreateError' } } }, 'CreateError'],
  [{ phase: 'Failed' }, 'Cluster API gives the phase Failed'],
])('is a failure at once when it is final: %j', (status, words) => {
  expect(failureOf(status, after(0))).toBe(words);
});
