import { workloadKey, type PolicyObject } from '@tideline/api/schema';
import { assess, isHpaOf, marksOf, scaledObjectKind, targetOf, Untranslatable } from '@tideline/keda';
import type { Gap, Lookups } from '@tideline/keda';
import { hasStatus, HPAS, type Kube, type KubeObject, type Resource } from '@tideline/kube';
import { createLookups } from '@tideline/observer/keda';
import { mapLimited, type Clock } from '@tideline/timing';
import { standInToken, withIdentityNeeds, type OptIns } from './manifests.ts';
import { listScaled, OBJECTS_AT_ONCE } from './stored-objects.ts';

/** One ScaledObject or ScaledJob, and what was found. */
export interface Checked {
  namespace: string;
  kind: string;
  name: string;
  /** Tideline scales it already. */
  managed: boolean;
  gaps: Gap[];
  warnings: Gap[];
}

interface Hpa extends KubeObject {
  spec: { scaleTargetRef: { apiVersion?: string; kind: string; name: string } };
}

const TARGET_PATH = ['spec', 'scaleTargetRef'];
const EVENT_SOURCES: Resource[] = ['CloudEventSource', 'ClusterCloudEventSource'].map((kind) => ({
  apiVersion: 'eventing.keda.sh/v1alpha1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: kind === 'CloudEventSource',
}));

function targetKeyOf(object: PolicyObject): string {
  return object.kind === scaledObjectKind.kind ? workloadKey(object.metadata.namespace, targetOf(object)) : '';
}

/** Finds the other writers of an object's target. */
function rivalsAmong(objects: PolicyObject[], hpas: Hpa[]): (object: PolicyObject) => Gap[] {
  const objectsOf = Map.groupBy(objects, targetKeyOf);
  const hpasOf = Map.groupBy(hpas, ({ metadata, spec }) => workloadKey(metadata.namespace, spec.scaleTargetRef));
  return (object) => {
    const target = targetKeyOf(object);
    if (!target) return [];
    const foreign = ({ metadata: { name, ownerReferences } }: Hpa): boolean =>
      !isHpaOf(object, { name, target, ownerUid: ownerReferences?.find(({ controller }) => controller)?.uid });
    if (hpasOf.get(target)?.some(foreign))
      return [{ path: TARGET_PATH, message: 'another HorizontalPodAutoscaler drives the target' }];
    return objectsOf.get(target)?.length === 1
      ? []
      : [{ path: TARGET_PATH, message: 'another ScaledObject has the same target' }];
  };
}

async function targetGaps(object: PolicyObject, lookups: Lookups): Promise<Gap[]> {
  if (object.kind !== scaledObjectKind.kind) return [];
  try {
    const message = 'the target does not exist, or has no scale subresource';
    return (await lookups.workload(targetOf(object))) ? [] : [{ path: TARGET_PATH, message, reason: 'MissingInput' }];
  } catch (error) {
    if (error instanceof Untranslatable) return [{ path: TARGET_PATH, message: error.message, reason: error.reason }];
    throw error;
  }
}

async function eventSourceNotes(kube: Kube, namespace: string | undefined): Promise<string[]> {
  const lists = EVENT_SOURCES.map((resource) =>
    kube.list(resource, { namespace: resource.namespaced ? namespace : undefined }).then(
      (found) =>
        found.length > 0
          ? [`Tideline sends no CloudEvents, and ${String(found.length)} ${resource.kind} objects ask for them`]
          : [],
      (error: unknown) => {
        if (hasStatus(error, 403) || hasStatus(error, 404)) return [];
        throw error;
      },
    ),
  );
  return (await Promise.all(lists)).flat();
}

/** Translates every object as the observer would, with the caller's own rights. It writes nothing, and reads no source. */
export async function checkCluster(
  clients: { kube: Kube; clock: Clock },
  namespace: string | undefined,
  optIns: OptIns,
): Promise<{ objects: Checked[]; notes: string[] }> {
  const { kube } = clients;
  const [scaled, hpas, notes] = await Promise.all([
    listScaled(kube, namespace),
    kube.list<Hpa>(HPAS, { namespace }),
    eventSourceNotes(kube, namespace),
  ]);
  const stored = scaled.map((one) => one.stored);
  const rivalsOf = rivalsAmong(stored, hpas);
  const lookupsFor = createLookups(clients, {
    clusterAuthNamespace: optIns.kedaClusterAuthNamespace || undefined,
    serviceAccounts: optIns.kedaServiceAccount ?? [],
    reader: 'this command',
    mint: (home, name) => standInToken(optIns, home)(name),
  });
  const objects = await mapLimited(stored, OBJECTS_AT_ONCE, async (object): Promise<Checked> => {
    const { namespace: own = '', name } = object.metadata;
    const lookups = lookupsFor(own);
    const assessed = (await assess(object, lookups)) ?? { spec: undefined, gaps: [], warnings: [] };
    const found = withIdentityNeeds(assessed, own, optIns);
    const { pausedFor, served, kedaFinalizer } = marksOf(object);
    const gaps = [...found.gaps, ...(await targetGaps(object, lookups)), ...rivalsOf(object)];
    const managed = pausedFor === 'tideline' || (served && !kedaFinalizer);
    return { namespace: own, kind: object.kind, name, managed, gaps, warnings: found.warnings };
  });
  return { objects, notes };
}
