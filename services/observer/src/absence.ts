// Each kind has a watch of its own, so a policy can arrive before something that was made ahead of it.
import { hasStatus, type KubeClient, type KubeObject, type ObjectName, type Resource } from '@tideline/kube';
import { backoffMs, type Cancel, type Clock } from '@tideline/timing';

/** Tells an object that does not exist from one that its watch has yet to show. */
export interface Absence {
  /** Call it while the watch lacks the object. It is false until the API server has agreed. */
  isConfirmed(): boolean;
  /** The watch has shown the object, so from now on its word is enough. It also ends the asking. */
  settle(): void;
}

// The watch nearly always catches up within the first wait, which saves the call.
const ASK = { firstMs: 500, maxMs: 5000 };

/** By a list, which needs no right beyond those of a watch. A kind that is not served, or is forbidden, has nothing. */
export async function readByName<T = KubeObject>(
  kube: KubeClient,
  resource: Resource,
  { namespace, name }: ObjectName,
): Promise<T | undefined> {
  try {
    return (await kube.list<T>(resource, { namespace, fieldSelector: `metadata.name=${name}` }))[0];
  } catch (error) {
    if ([400, 403, 404].some((status) => hasStatus(error, status))) return undefined;
    throw error;
  }
}

/** `find` asks the API server. */
export function checkAbsence(clock: Clock, find: () => Promise<unknown>, onConfirmed: () => void): Absence {
  let settled = false;
  let cancelWait: Cancel | undefined;

  async function ask(round: number): Promise<void> {
    const mayExist = await find().then(Boolean, () => true);
    if (settled) return;
    if (mayExist) {
      askLater(round + 1);
      return;
    }
    settled = true;
    onConfirmed();
  }

  function askLater(round: number): void {
    cancelWait = clock.after(backoffMs(round, ASK), () => void ask(round));
  }

  return {
    isConfirmed() {
      if (!settled && !cancelWait) askLater(1);
      return settled;
    },
    settle() {
      settled = true;
      cancelWait?.();
    },
  };
}
