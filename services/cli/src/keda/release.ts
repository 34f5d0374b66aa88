import { giveBack } from '@tideline/actuator/keda';
import type { PolicyObject } from '@tideline/api/schema';
import { giveBackPatch, MANAGE_LABEL, marksOf } from '@tideline/keda';
import { hasStatus, type KubeClient } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import { mapLimited } from '@tideline/timing';
import { openCluster } from '../client/cluster.ts';
import { SilentFailure, type CliContext } from '../context.ts';
import type { KubeFlags } from '../options/client-flags.ts';
import { counted } from '../terminal/counted.ts';
import { jsonText, writeLines } from '../terminal/plain-text.ts';
import { tableLines } from '../terminal/table.ts';
import { listScaled, OBJECTS_AT_ONCE, type Stored } from './stored-objects.ts';

export interface ReleaseFlags extends KubeFlags {
  dryRun?: boolean;
  json?: boolean;
}

interface Released {
  namespace: string;
  kind: string;
  name: string;
  /** Set when it could not be given back. */
  error?: string | undefined;
}

const MAX_ATTEMPTS = 8;

function isTidelines({ stored }: Stored): boolean {
  const { served, kedaFinalizer } = marksOf(stored);
  return giveBackPatch(stored) !== undefined || (served && !kedaFinalizer);
}

/** Gives the error, if there is one. */
async function releaseOne(
  kube: KubeClient,
  { resource, stored }: Stored,
  { clock }: CliContext,
): Promise<string | undefined> {
  for (let attempt = 1; ; attempt++) {
    try {
      const fresh = await kube.get<PolicyObject>(resource, stored.metadata);
      if (fresh) await giveBack(kube, { resource, stored: fresh }, { nowMs: clock.now() });
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 409) || attempt === MAX_ATTEMPTS) return errorMessage(error);
    }
  }
}

function linesOf(objects: Released[], dryRun: boolean): string[] {
  if (objects.length === 0) return ["Tideline holds none of KEDA's objects"];
  const done = dryRun ? 'would be given back' : 'given back';
  const failed = objects.filter(({ error }) => error !== undefined).length;
  const rows = objects.map(({ namespace, kind, name, error }) => [
    namespace,
    `${kind}/${name}`,
    error ? `failed: ${error}` : done,
  ]);
  return [
    ...tableLines([['NAMESPACE', 'OBJECT', 'OUTCOME'], ...rows]),
    `${counted(objects.length - failed, 'object')} ${done}${failed > 0 ? `; ${String(failed)} failed` : ''}`,
    `Only a running KEDA scales them now. A running Tideline takes those with the label ${MANAGE_LABEL} again, and under --keda=manage all.`,
  ];
}

/** One object that fails does not stop the others. */
export async function release(flags: ReleaseFlags, context: CliContext): Promise<void> {
  const { kube } = await openCluster(flags, context);
  const held = (await listScaled(kube, flags.namespace || undefined)).filter(isTidelines);
  const dryRun = flags.dryRun === true;
  const objects = await mapLimited(held, OBJECTS_AT_ONCE, async (one): Promise<Released> => {
    const { kind, metadata } = one.stored;
    const error = dryRun ? undefined : await releaseOne(kube, one, context);
    return { namespace: metadata.namespace ?? '', kind, name: metadata.name, error };
  });
  if (flags.json) context.stdout.write(jsonText({ dryRun, objects }));
  else writeLines(context.stdout, linesOf(objects, dryRun));
  if (objects.some(({ error }) => error !== undefined)) throw new SilentFailure();
}
