import { AMQP_WARNING, sourceNameOf, sourceWarnings, type SourceSpec } from '../sources/index.ts';

type WarnedSignal = SourceSpec & { name: string; formula?: string | undefined; maxWait?: unknown };

/** The fields of a replica or Job policy that its signals' warnings depend on. */
export interface WarnedPolicy {
  signals?: readonly WarnedSignal[] | undefined;
  minReplicas?: number | undefined;
  /** Absent from a JobScaler. */
  maxReplicas?: number | undefined;
  idleReplicas?: number | undefined;
  cooldown?: string | undefined;
  alwaysActive?: boolean | undefined;
  schedules?: readonly { name?: string | undefined; minReplicas?: number | undefined }[] | undefined;
}

export interface SignalWarning {
  signal: string;
  /** From the policy to the field, such as `signals`, 0, `rabbitmq`, `url`. */
  path: (string | number)[];
  message: string;
}

/** Whether the policy can take away its last replica. */
function scalesToZero(policy: WarnedPolicy): boolean {
  if (policy.maxReplicas === undefined || policy.alwaysActive) return false;
  const floor = policy.idleReplicas ?? policy.minReplicas ?? 0;
  return floor === 0 || (policy.schedules ?? []).some(({ minReplicas }) => minReplicas === 0);
}

// Pods that count their own work, as a Worker's sidecars do, make up for what AMQP cannot see.
function applies(message: string, { signals = [] }: WarnedPolicy): boolean {
  return message !== AMQP_WARNING || !signals.some(({ http }) => http?.pods && http.inProgressPath);
}

/** Those of a read's warnings that matter to this policy. */
export function readWarnings(
  policy: WarnedPolicy,
  {
    warnings = [],
    scaleToZeroWarnings = [],
  }: { warnings?: string[] | undefined; scaleToZeroWarnings?: string[] | undefined },
): string[] {
  return [...warnings, ...(scalesToZero(policy) ? scaleToZeroWarnings : [])].filter((message) =>
    applies(message, policy),
  );
}

/** What the sources' definitions say of a valid policy's signals. */
export function signalWarnings(policy: WarnedPolicy): SignalWarning[] {
  return (policy.signals ?? []).flatMap((signal, index) => {
    if (signal.formula !== undefined) return [];
    const use = {
      scalesToZero: scalesToZero(policy),
      maxWait: signal.maxWait !== undefined,
      cooldown: policy.cooldown,
    };
    return sourceWarnings(signal, use)
      .filter(({ message }) => applies(message, policy))
      .map(({ field, message }) => ({
        signal: signal.name,
        path: ['signals', index, sourceNameOf(signal), ...(field ? [field] : [])],
        message,
      }));
  });
}
