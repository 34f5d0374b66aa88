import { SCALED_JOB_LABEL } from '@tideline/api/job-scaler';
import type { PolicyObject } from '@tideline/api/schema';
import { GENERATION_ANNOTATION, giveBackPatch, marksOf, scaledJobKind } from '@tideline/keda';
import { hasStatus, JOBS, type CallOptions, type KubeClient, type Resource } from '@tideline/kube';
import { mapLimited } from '@tideline/timing';

const CONCURRENT_WRITES = 10;

/** Gives a ScaledJob's Jobs its generation, so that KEDA does not take them for outdated ones and delete them. */
export async function stampJobs(kube: KubeClient, { kind, metadata }: PolicyObject, call?: CallOptions): Promise<void> {
  if (kind !== scaledJobKind.kind) return;
  const { namespace, name, generation = 0 } = metadata;
  const annotations = { [GENERATION_ANNOTATION]: String(generation) };
  const jobs = await kube.list(JOBS, { namespace, labelSelector: `${SCALED_JOB_LABEL}=${name}` }, call);
  const outdated = jobs.filter((job) => job.metadata.annotations?.[GENERATION_ANNOTATION] !== String(generation));
  await mapLimited(outdated, CONCURRENT_WRITES, (job) =>
    kube.patch(JOBS, job.metadata, { metadata: { annotations } }, call).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    }),
  );
}

/**
 * Leaves a freshly read object to KEDA, with no dip and no Job lost. False if nothing of Tideline's was on it. It throws
 * a 409 if the object changes meanwhile.
 */
export async function giveBack(
  kube: KubeClient,
  { resource, stored }: { resource: Resource; stored: PolicyObject },
  { nowMs, unexplained, call }: { nowMs: number; unexplained?: boolean; call?: CallOptions },
): Promise<boolean> {
  const patch = giveBackPatch(stored, { unexplained });
  const { served, kedaFinalizer, deleting } = marksOf(stored);
  if (!patch && (!served || kedaFinalizer)) return false;
  let { resourceVersion } = stored.metadata;
  if (!deleting) {
    await stampJobs(kube, stored, call);
    // KEDA counts its cooldown from here, and would otherwise go to zero at its first quiet poll.
    const status = { lastActiveTime: new Date(nowMs).toISOString().replace(/\.\d+Z$/, 'Z') };
    const options = { ...call, subresource: 'status' };
    ({ resourceVersion } = (
      await kube.patch(resource, stored.metadata, { metadata: { resourceVersion }, status }, options)
    ).metadata);
  }
  if (patch) await kube.patch(resource, stored.metadata, { metadata: { ...patch, resourceVersion } }, call);
  return true;
}
