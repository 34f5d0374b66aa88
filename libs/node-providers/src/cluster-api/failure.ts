import type { Condition, Status } from './objects.ts';

/** Infrastructure providers retry after an error such as a rate limit, so a condition has to last this long. */
const GRACE_MS = 60_000;
const MAX_LENGTH = 500;

const PROVISIONING = new Set(['InfrastructureReady', 'BootstrapReady', 'BootstrapConfigReady']);
// v1beta2 has no severity, and these conditions are also False while all goes well. Only the reason tells.
const FAILED_REASON = /(Failed|DoesNotExist)$/;
// MachineSetReady also sums up the Machines that exist, whose troubles do not stop others from being made.
const NOT_CREATED_REASON = /^(PreflightCheck|MachineCreation|\w+TemplateCloning)Failed$/;

function isFailure({ type, status, severity, reason = '', message = '' }: Condition): boolean {
  if (type === 'ScalingUp') return status === 'True' && message.includes(' is blocked ');
  if (status !== 'False') return false;
  if (type === 'MachineSetReady') return NOT_CREATED_REASON.test(reason);
  return PROVISIONING.has(type) && (severity === 'Error' || FAILED_REASON.test(reason));
}

function wordsOf({ type, reason = type, message }: Condition): string {
  if (!message) return reason;
  return type === 'ScalingUp' ? message : `${reason}: ${message}`;
}

/** Why a Machine was not made, or a pool makes none. Undefined during ordinary provisioning. */
export function failureOf(status: Status | undefined, nowMs: number): string | undefined {
  const reports = [status, status?.deprecated?.v1beta1, status?.v1beta2].flatMap((report) => report ?? []);
  const terminal = reports.map((report) => report.failureMessage ?? report.failureReason).find(Boolean);
  const lasting = reports
    .flatMap(({ conditions = [] }) => conditions)
    .find((condition) => isFailure(condition) && nowMs - Date.parse(condition.lastTransitionTime ?? '') >= GRACE_MS);
  const phase = status?.phase === 'Failed' ? 'Cluster API gives the phase Failed' : undefined;
  return (terminal ?? (lasting ? wordsOf(lasting) : phase))?.replaceAll(/\s+/g, ' ').slice(0, MAX_LENGTH);
}
