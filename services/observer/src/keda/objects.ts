import { isStatusCurrent, marksOf, stateOf, type Marks, type ServedKind, type State } from '@tideline/keda';
import type { PolicyObject } from '@tideline/api/schema';
import { withoutManagedFields } from '@tideline/kube';
import type { ObserverContext } from '../context.ts';
import type { PolicyWatch } from '../shard.ts';
import type { KedaSettings } from './settings.ts';

/** One of KEDA's objects as the engine sees it. Its spec only places it; the observer that owns it translates `given`. */
export interface KedaObject<Spec> extends PolicyObject<Spec, State> {
  given: unknown;
  marks: Marks;
}

function statusOf(stored: PolicyObject): State {
  const state = stateOf(stored);
  if (isStatusCurrent(stored, state)) return state;
  // KEDA's status no longer says what the annotation does. This makes the engine write both again.
  const { observedGeneration: _generation, ...outdated } = state;
  return outdated;
}

// The state annotation is not one, so writing it is no reason to evaluate again.
function isSetting([key]: [string, string]): boolean {
  return key.includes('keda.sh/');
}

export function watchKedaObjects<Spec>(
  { shard, namespace }: ObserverContext,
  served: ServedKind<Spec>,
  { mode }: KedaSettings,
): PolicyWatch<KedaObject<Spec>> {
  const { resource } = served;
  const { apiVersion, kind } = resource;
  return shard.watch<PolicyObject, KedaObject<Spec>>({
    resource,
    namespace,
    project(raw) {
      const metadata = withoutManagedFields(raw.metadata);
      const annotations = Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(isSetting));
      const status = mode === 'shadow' ? undefined : statusOf({ ...raw, kind });
      return {
        apiVersion,
        kind,
        metadata: { ...metadata, annotations },
        spec: served.standstill(raw),
        status,
        given: raw.spec,
        marks: marksOf({ ...raw, kind }),
      };
    },
  });
}
