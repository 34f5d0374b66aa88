import { SCALED_JOB_LABEL } from '@tideline/api/job-scaler';
import { KEDA_GROUP, leaseFactsOf, scaledJobs, scaledObjects, watchOperator } from '@tideline/keda';
import type { HandoverSettings, ServedKind } from '@tideline/keda';
import { LEASES } from '@tideline/kube';
import { DEFAULT_GROUP, groupSelection, watchLiveLeases } from '@tideline/controller/membership';
import { sleep, type Clock } from '@tideline/timing';
import type { ControlledKind, PolicyStore } from '@tideline/controller';
import { reconcileReplicas, type ReplicaContext } from '../autoscaler/index.ts';
import { createJobKind } from '../jobs/index.ts';
import type { HandoverOptions } from './handover.ts';
import { createLookups } from './lookups.ts';
import { watchLabelledNamespaces } from './namespaces.ts';
import { watchKedaObjects, type KedaObject } from './objects.ts';
import type { KedaSettings } from './settings.ts';
import { createShadow } from './shadow.ts';
import { onStandby } from './standby.ts';
import { reconcileKedaObject, type KedaReconcilerOptions } from './reconciler.ts';

const FIRST_LIST_MS = 10_000;

/** Waits until each store's first list has been answered, one way or the other, but not for ever. */
async function firstLists(stores: ControlledKind['policies'][], clock: Clock): Promise<void> {
  const listed = new AbortController();
  const check = (): void => {
    if (stores.every(({ synced, error }) => synced || error)) listed.abort();
  };
  const cancels = stores.map((store) => store.onHealth(check));
  check();
  await sleep(clock, FIRST_LIST_MS, listed.signal);
  for (const cancel of cancels) cancel();
}

function openHandover(context: ReplicaContext, settings: HandoverSettings): HandoverOptions {
  const { kube, clock, writers } = context;
  const leases = kube.openStore({
    resource: LEASES,
    fieldSelector: `metadata.name=${settings.lease}`,
    project: leaseFactsOf,
  });
  const operator = watchOperator(leases, clock, settings.graceMs);
  return { ...settings, clock, writers, operator, namespaces: watchLabelledNamespaces(context) };
}

/** The native kinds, followed by ScaledObject and ScaledJob. */
export async function addKedaKinds(
  natives: ControlledKind[],
  context: ReplicaContext,
  settings: KedaSettings & { leaseNamespace: string },
): Promise<ControlledKind[]> {
  const handover = settings.mode === 'shadow' ? undefined : openHandover(context, settings);
  // An observer that only shadows gives way to those that may write.
  const writingObservers = handover
    ? undefined
    : watchLiveLeases(context, groupSelection(settings.leaseNamespace, DEFAULT_GROUP));
  const shared = {
    clock: context.clock,
    lookupsIn: createLookups(context, settings),
    shadow: createShadow(context),
    handover,
  };

  function observe<Spec>(
    served: ServedKind<Spec>,
    policies: PolicyStore<KedaObject<Spec>>,
    native: Pick<KedaReconcilerOptions<Spec>, 'open'> & { close(): void },
  ): ControlledKind<KedaObject<Spec>> {
    const { kind } = served.resource;
    return {
      kind,
      group: KEDA_GROUP,
      silent: !handover,
      policies,
      open: (object, enqueue) => reconcileKedaObject({ ...shared, served, open: native.open }, object, enqueue),
      close: native.close,
    };
  }

  const objects = watchKedaObjects(context, scaledObjects, settings);
  const jobs = watchKedaObjects(context, scaledJobs, settings);
  // Otherwise the kind that is listed first would find no rival for its targets.
  if (handover) await firstLists([objects, ...natives.map(({ policies }) => policies)], context.clock);
  return [
    ...natives.map((kind) => (writingObservers ? onStandby(kind, writingObservers) : kind)),
    observe(scaledObjects, objects, {
      open: reconcileReplicas(context, objects),
      close() {
        for (const open of [objects, writingObservers, handover?.operator, handover?.namespaces]) open?.close();
      },
    }),
    observe(
      scaledJobs,
      jobs,
      createJobKind(context, { kind: scaledJobs.resource.kind, policies: jobs, label: SCALED_JOB_LABEL }),
    ),
  ];
}
