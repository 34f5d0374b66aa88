import { expect, it } from 'vitest';
import { storedDecision } from './status.ts';

const countOf = (reason: string, reasons: { code: string; signal?: string; to: number }[]) =>
  storedDecision({
    lastDecision: { time: '2030-01-01T00:00:00Z', reason, reasons: reasons.map((step) => ({ ...step, message: '' })) },
  })?.to;

it('takes a stored count from the signal that asked for most, or from the step that overruled it', () => {
  const signals = [7, 2].map((to) => ({ code: 'PerReplica', signal: `asks${to}`, to }));
  expect(countOf('PerReplica', signals)).toBe(7);
  expect(countOf('MaxReplicas', [...signals, { code: 'MaxReplicas', to: 5 }])).toBe(5);
});

it('counts the unfinished Jobs in the stored decision of a JobScaler, as in a live one', () => {
  const reasons = [{ code: 'WorkWaiting', to: 2, message: 'the work calls for 5 and has 3, so create 2' }];
  const lastDecision = { time: '2030-01-01T00:00:00Z', reason: 'WorkWaiting', reasons };
  expect(storedDecision({ lastDecision, desiredJobs: 5 })?.to).toBe(5);
});
