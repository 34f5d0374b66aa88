import { objectKey } from '@tideline/kube';
import type { LiveLeases } from '@tideline/controller/membership';
import type { ControlledKind } from '@tideline/controller';

/** A kind that has no policies while other observers, which do more than shadow, are at work on them. */
export function onStandby(kind: ControlledKind, others: LiveLeases): ControlledKind {
  const all = kind.policies;
  const serving = (): boolean => others.current.state === 'free';
  const policies: ControlledKind['policies'] = {
    get: (name) => (serving() ? all.get(name) : undefined),
    values: (wanted) => (serving() ? all.values(wanted) : []),
    subscribe(listener) {
      let served = serving();
      const cancels = [
        all.subscribe((key, current, previous) => {
          if (serving()) listener(key, current, previous);
        }),
        others.onChange(() => {
          if (served === serving()) return;
          served = !served;
          for (const policy of all.values())
            if (served) listener(objectKey(policy.metadata), policy, undefined);
            else listener(objectKey(policy.metadata), undefined, policy);
        }),
      ];
      return () => {
        for (const cancel of cancels) cancel();
      };
    },
    onHealth: (listener) => all.onHealth(listener),
    get synced() {
      return all.synced;
    },
    get fresh() {
      return all.fresh;
    },
    get error() {
      return all.error;
    },
  };
  return { ...kind, policies };
}
