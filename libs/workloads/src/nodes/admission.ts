// What keeps a workload's pods from being created: a quota, or whatever else its controller has met.
import { amountsOf, type Amounts, type Quantities } from '@tideline/api/quantity';
import type { PolicyMetadata } from '@tideline/api/schema';
import type { OwnerRecord } from './owner-record.ts';

export interface RawQuota {
  metadata: PolicyMetadata;
  spec?: { hard?: Quantities; scopes?: string[]; scopeSelector?: object };
  status?: { used?: Quantities };
}

export interface QuotaRecord {
  namespace: string;
  name: string;
  left: Amounts;
}

/** An Event with the reason FailedCreate. */
export interface RawRefusal {
  metadata: PolicyMetadata;
  involvedObject: { kind: string; uid?: string };
  message?: string;
  lastTimestamp?: string | null;
}

export interface RefusalRecord {
  /** The workload's. */
  uid: string;
  message: string;
  madeAtMs: number;
}

type Template = NonNullable<OwnerRecord['template']>;

/** A quota with a scope is left out, and is met as a refusal instead. */
export function projectQuota({ metadata, spec = {}, status }: RawQuota): QuotaRecord | undefined {
  if (spec.scopes?.length ?? spec.scopeSelector) return undefined;
  const used = amountsOf(status?.used);
  const left = Object.entries(amountsOf(spec.hard)).map(([name, hard]): [string, number] => [
    name,
    hard - (used[name] ?? 0),
  ]);
  return { namespace: metadata.namespace ?? '', name: metadata.name, left: Object.fromEntries(left) };
}

/** A Deployment reports its refusals in a condition, and these two kinds only in Events. */
export function projectRefusal({
  metadata,
  involvedObject,
  message = '',
  lastTimestamp,
}: RawRefusal): RefusalRecord | undefined {
  const { kind, uid } = involvedObject;
  if (!uid || (kind !== 'StatefulSet' && kind !== 'Job')) return undefined;
  return { uid, message, madeAtMs: Date.parse(lastTimestamp ?? metadata.creationTimestamp) };
}

/** Each attempt names another pod, which would rewrite the status. */
export const refusalText = (message: string): string =>
  `its pods cannot be created: ${message.replace(/(Error creating: )?pods "[^"]*" is forbidden: /i, '')}`;

function chargeOf({ footprint: { requests }, limits }: Template, resource: string): number {
  if (resource === 'count/pods') return 1;
  const [amounts, name] = resource.startsWith('limits.')
    ? [limits, resource.slice(7)]
    : [requests, resource.replace(/^requests\./, '')];
  return Object.hasOwn(amounts, name) ? (amounts[name] ?? 0) : 0;
}

/** Takes as many pods as the namespace's quotas have room for out of that room, and says what stops the rest. */
export function admit(
  quotas: QuotaRecord[],
  template: Template,
  count: number,
): { admitted: number; obstacle?: string } {
  const charges = quotas.flatMap((quota) =>
    Object.keys(quota.left).map((resource) => ({ quota, resource, charge: chargeOf(template, resource) })),
  );
  let result: ReturnType<typeof admit> = { admitted: count };
  for (const { quota, resource, charge } of charges.filter((each) => each.charge > 0)) {
    const admitted = Math.max(0, Math.floor((quota.left[resource] ?? 0) / charge + 1e-9));
    if (admitted < result.admitted)
      result = { admitted, obstacle: `the ResourceQuota ${quota.name} has no ${resource} left` };
  }
  for (const { quota, resource, charge } of charges)
    quota.left[resource] = (quota.left[resource] ?? 0) - charge * result.admitted;
  return result;
}
