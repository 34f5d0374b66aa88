import { belongsTo, type LiveChild, type Manifest, type Worker } from '@tideline/api/worker';
import { isCurrent, renderChild, SERVICE, STATEFUL_SET, type ChildResource } from '@tideline/workloads/worker';
import { hasStatus, type CallOptions, type Kube } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import { Refusal } from '../refusal.ts';

/** One decision being carried out. */
export interface WorkerWrite {
  kube: Kube;
  worker: Worker;
  call: CallOptions;
  sidecarImage: string | undefined;
}

/** The child as it is stored now. It refuses an object of that name that is not the Worker's. */
export async function readChild(
  { kube, worker, call }: WorkerWrite,
  resource: ChildResource,
): Promise<LiveChild | undefined> {
  const live = await kube.get<LiveChild>(resource, worker.metadata, call);
  if (!live || belongsTo(live, worker)) return live;
  const taken = `a ${resource.kind} named ${worker.metadata.name} belongs to something else`;
  throw new Refusal('NameTaken', `${taken}; delete it or rename the Worker`);
}

// A forced apply takes over whatever has the name, so each carries a precondition. The uid admits only the object
// that was read. A resourceVersion that no object has is ignored when creating, and is a conflict otherwise.
async function applyOver(
  { kube, worker, call }: WorkerWrite,
  resource: ChildResource,
  manifest: Manifest,
  live?: LiveChild,
): Promise<void> {
  const precondition = live ? { uid: live.metadata.uid } : { resourceVersion: '1' };
  await kube.apply(
    resource,
    worker.metadata,
    { ...manifest, metadata: { ...manifest.metadata, ...precondition } },
    call,
  );
}

async function scale({ kube, worker, call }: WorkerWrite, live: LiveChild, replicas: number): Promise<void> {
  if (live.spec.replicas === replicas) return;
  const patch = { metadata: { uid: live.metadata.uid }, spec: { replicas } };
  await kube.patch(STATEFUL_SET, worker.metadata, patch, { ...call, subresource: 'scale' });
}

function isRejection(error: unknown): boolean {
  // The API server answers 500 when an applied object does not fit the kind's schema. Its status has no reason
  // or cause, and nor has an etcd timeout's, so only the text tells the two apart.
  const misfit = hasStatus(error, 500) && error.message.includes('typed patch object');
  return misfit || hasStatus(error, 422) || hasStatus(error, 400);
}

async function write(request: WorkerWrite, resource: ChildResource, live: LiveChild | undefined): Promise<void> {
  const { kube, worker, call, sidecarImage } = request;
  const rendered = renderChild(worker, resource, { live, sidecarImage });
  if (!rendered) throw new Refusal('InvalidDecision', `the Worker asks for no ${resource.kind}`);
  if (rendered.lacksImage) {
    throw new Refusal('NoSidecarImage', 'start the actuator with --sidecar-image, or set spec.sidecar.image');
  }
  try {
    await applyOver(request, resource, rendered.manifest, live);
  } catch (error) {
    if (!isRejection(error)) throw error;
    if (resource !== SERVICE || !live || !isCurrent(rendered.manifest, live)) {
      throw new Refusal('InvalidSpec', `the ${resource.kind} was rejected: ${errorMessage(error)}`);
    }
    // An edited port cannot be merged with ours. A headless Service holds nothing that would be missed.
    await kube.delete(resource, worker.metadata, { ...call, uid: live.metadata.uid });
    await applyOver(request, resource, rendered.manifest);
  }
}

export async function applyChild(request: WorkerWrite, resource: ChildResource): Promise<void> {
  const { metadata, spec } = request.worker;
  const live = await readChild(request, resource);
  const workload = resource === STATEFUL_SET ? live : undefined;
  if (metadata.deletionTimestamp) {
    if (workload) await scale(request, workload, 0);
    return;
  }
  try {
    await write(request, resource, live);
  } catch (error) {
    // A mistake in a new template must not stop the pods that run from scaling.
    if (workload && error instanceof Refusal) await scale(request, workload, spec.replicas ?? 1);
    throw error;
  }
}

export async function removeChild({ kube, worker, call }: WorkerWrite, resource: ChildResource): Promise<void> {
  const mayGoEarly = worker.metadata.deletionTimestamp && resource !== STATEFUL_SET;
  if (!mayGoEarly && renderChild(worker, resource)) {
    throw new Refusal('InvalidDecision', `the Worker still asks for its ${resource.kind}`);
  }
  const live = await kube.get<LiveChild>(resource, worker.metadata, call);
  if (live && belongsTo(live, worker))
    await kube.delete(resource, worker.metadata, { ...call, uid: live.metadata.uid });
}
