import { shardKeyOf, workloadKey, type PolicyObject } from '@tideline/api/schema';
import { HPAS, type KubeObject } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import type { Problem } from '@tideline/scaling';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';
import type { WatchHealth } from '../watches.ts';

interface Hpa extends KubeObject {
  spec: { scaleTargetRef: { apiVersion?: string; kind: string; name: string } };
}

interface Rival {
  name: string;
  uid: string;
  target: string;
  ownerUid: string | undefined;
}

interface Contender {
  kind: string;
  name: string;
  creationTimestamp: string;
}

/** Keeps each target to one writer. Policies for one target share a shard key, so they all meet in one observer. */
export interface Writers extends WatchHealth {
  /** Enters a policy as a contender for its target. `onChange` is called when the contest may have another winner. */
  enter(policy: PolicyObject, onChange: () => void): Cancel;
  /** Why this policy may not write its target; `unknown` until the HPAs have been listed. */
  objection(policy: PolicyObject): Problem | 'unknown' | undefined;
  /** The HPAs of the policy's target; undefined until their list has been answered. */
  hpasOf(policy: PolicyObject): Rival[] | undefined;
  close(): void;
}

// Creation times have whole seconds, so ties are common, and every observer must break them alike.
function seniority({ creationTimestamp, kind, name }: Contender): string {
  return `${creationTimestamp} ${kind} ${name}`;
}

function contenderOf({ kind, metadata: { name, creationTimestamp } }: PolicyObject): Contender {
  return { kind, name, creationTimestamp };
}

function taken(writer: string): Problem {
  return { reason: 'TargetConflict', message: `${writer} already scales this target; delete one of the two` };
}

export function watchWriters({ openWatch, namespace }: ObserverContext): Writers {
  const contenders = new Map<string, Contender[]>();
  const listeners = createKeyedListeners();
  const hpas = openWatch<Hpa, Rival>({
    resource: HPAS,
    essential: true,
    namespace,
    project: ({ metadata, spec }) => ({
      name: metadata.name,
      uid: metadata.uid,
      target: workloadKey(metadata.namespace, spec.scaleTargetRef),
      ownerUid: metadata.ownerReferences?.find(({ controller }) => controller)?.uid,
    }),
  });
  const hpasOf = hpas.index(({ target }) => [target]);
  hpas.subscribe((_key, current, previous) => {
    for (const hpa of [current, previous]) if (hpa) listeners.notify(hpa.target);
  });
  hpas.onHealth(() => {
    listeners.notifyAll();
  });

  function setContenders(target: string, policies: Contender[]): void {
    if (policies.length > 0) contenders.set(target, policies);
    else contenders.delete(target);
    listeners.notify(target);
  }

  return {
    enter(policy, onChange) {
      const [target, contender] = [shardKeyOf(policy), contenderOf(policy)];
      setContenders(target, (contenders.get(target) ?? []).concat(contender));
      const stopListening = listeners.add(target, onChange);
      return () => {
        stopListening();
        setContenders(target, contenders.get(target)?.filter((other) => other !== contender) ?? []);
      };
    },
    objection(policy) {
      if (!hpas.synced) {
        if (!hpas.error) return 'unknown';
        return {
          reason: 'TargetUnreadable',
          message: `cannot check for a HorizontalPodAutoscaler: ${errorMessage(hpas.error)}`,
        };
      }
      const target = shardKeyOf(policy);
      const [hpa] = hpasOf(target);
      if (hpa) return taken(`HorizontalPodAutoscaler "${hpa.name}"`);
      const senior = contenders.get(target)?.find((other) => seniority(other) < seniority(contenderOf(policy)));
      return senior && taken(`the older ${senior.kind} "${senior.name}"`);
    },
    hpasOf: (policy) => (hpas.synced || hpas.error ? hpasOf(shardKeyOf(policy)) : undefined),
    get fresh() {
      return hpas.fresh;
    },
    get problem() {
      return hpas.problem;
    },
    close: () => {
      hpas.close();
    },
  };
}
