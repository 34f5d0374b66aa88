import { InvalidField, type Plain } from '@tideline/contracts';
import type { Decision, Outcome, PolicyReport } from '@tideline/contracts/actuator';
import type { CallOptions } from '@tideline/kube';
import type { ActuatorContext } from '../kind.ts';
import { Refusal } from '../refusal.ts';
import { recordEvent } from './events.ts';
import type { Gate } from './gate.ts';

export function applyDecision(gate: Gate, decision: Plain<Decision>): Promise<Plain<Outcome>> {
  return gate('apply', decision, ({ kind, policy, call }) => {
    if (decision.action.case === undefined)
      throw new InvalidField('action', 'set one of scale, jobs, worker, nodes, sleep, restore or handover');
    if ((policy.metadata.generation ?? 0) !== decision.policy?.generation)
      throw new Refusal('Stale', 'the policy has changed since');
    return kind.apply(policy, decision.action, call);
  });
}

function parseStatus(json: string): object {
  try {
    const status: unknown = JSON.parse(json);
    if (typeof status === 'object' && status !== null && !Array.isArray(status) && !('claim' in status)) return status;
  } catch {
    // Reported below, like any other text that is not a status.
  }
  throw new InvalidField('statusJson', 'give a JSON object without "claim", which only the actuator sets');
}

export async function writeReport(
  context: ActuatorContext,
  gate: Gate,
  report: Plain<PolicyReport>,
): Promise<Plain<Outcome>> {
  let unwritten = report.events.length;
  const outcome = await gate('report', report, async ({ kind, policy, call: fenced }) => {
    const call: CallOptions = { ...fenced, priority: 'background' };
    let resourceVersion: string | undefined;
    if (report.statusJson) {
      const status = parseStatus(report.statusJson);
      await kind.beforeStatus?.(policy, call);
      resourceVersion = await kind.records.writeStatus(policy, status, call);
    }
    for (const event of report.events) {
      if (!(await recordEvent(context, policy, event, call))) break;
      unwritten--;
    }
    return resourceVersion;
  });
  return outcome.failure || unwritten === 0 ? outcome : { ...outcome, unwrittenEvents: unwritten };
}
