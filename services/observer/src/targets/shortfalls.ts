// Finds out why a target has fewer ready pods than its count. Nothing is watched for this until one has for a while.
import { EVENTS, PODS, type KubeObject, type Store } from '@tideline/kube';
import type { Problem } from '@tideline/scaling';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { UNSCHEDULABLE } from '@tideline/scaling/replicas';
import type { Cancel, Clock } from '@tideline/timing';
import { controllerOf, makesPodsOf, type Owner } from '@tideline/workloads/pods';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';
import type { TargetState } from './target.ts';

export interface Finding {
  obstacle: Problem;
  /** It is past the time in which it would ordinarily have gone by itself. */
  lasting: boolean;
}

export interface Shortfall {
  /** Call it at each evaluation. `patienceMs` is how long a start may take. */
  obstacleOf(state: TargetState, patienceMs: number | undefined): Finding | undefined;
  close(): void;
}

type Target = Owner & { namespace: string };

export interface Shortfalls {
  follow(target: Target, onChange: () => void): Shortfall;
  close(): void;
}

/** A complaint about the pods of one controller. */
interface Complaint {
  namespace: string;
  owner: Owner | undefined;
  message: string;
  madeAtMs?: number;
}

interface WaitingPod extends KubeObject {
  status?: { conditions?: { type: string; reason?: string; message?: string }[] };
}

interface FailedCreate extends KubeObject {
  involvedObject: Owner;
  message?: string;
  lastTimestamp?: string | null;
}

type Complaints = (namespace: string) => Complaint[];

const LOOK_AFTER_MS = 3000;
// A node autoscaler usually brings a node sooner.
const UNSCHEDULABLE_PATIENCE_MS = 60_000;
// A controller tries again after 1000 s at most, so an older Event is about something that is over.
const EVENT_LIFE_MS = 1_200_000;
const LINGER_MS = 60_000;

function unschedulable({ metadata, status }: WaitingPod): Complaint | undefined {
  const verdict = status?.conditions?.find(({ type, reason }) => type === 'PodScheduled' && reason === UNSCHEDULABLE);
  if (!verdict || metadata.deletionTimestamp !== undefined) return undefined;
  return {
    namespace: metadata.namespace ?? '',
    owner: controllerOf(metadata),
    message: verdict.message ?? 'no node fits',
  };
}

function refusal({ metadata, involvedObject: { kind, name }, message = '', lastTimestamp }: FailedCreate): Complaint {
  const madeAtMs = Date.parse(lastTimestamp ?? metadata.creationTimestamp);
  return { namespace: metadata.namespace ?? '', owner: { kind, name }, message, madeAtMs };
}

const NOT_READY: Finding = {
  obstacle: {
    reason: 'PodsNotReady',
    message: 'pods that were asked for stay unready; kubectl describe pods says why',
  },
  lasting: true,
};

const refused = (cause: string): Finding => ({
  obstacle: { reason: 'PodsRefused', message: `the target's pods cannot be created: ${cause}` },
  lasting: true,
});

/** The watches that all targets share. */
interface Evidence {
  clock: Clock;
  look(namespace: string, onChange: () => void): Cancel;
  about(target: Target, which: 'waiting' | 'refusals'): Complaint[];
}

interface Stuck {
  /** Since the ready pods last rose. Monotonic. */
  sinceMs: number;
  ready: number;
  starting: boolean;
  podsRefused: string | undefined;
  patienceMs: number;
}

class TargetShortfall implements Shortfall {
  readonly #evidence: Evidence;
  readonly #target: Target;
  readonly #onChange: () => void;
  #stuck: Stuck | undefined;
  #said: Finding | undefined;
  #stopLooking: Cancel | undefined;
  #cancelTimer: Cancel | undefined;

  constructor(evidence: Evidence, target: Target, onChange: () => void) {
    this.#evidence = evidence;
    this.#target = target;
    this.#onChange = onChange;
  }

  obstacleOf(state: TargetState, startTimeoutMs: number | undefined): Finding | undefined {
    const { replicas, ready = replicas, starting, podsRefused } = state;
    if (ready >= replicas) {
      this.close();
      return undefined;
    }
    const before = this.#stuck;
    const sinceMs = before && ready <= before.ready ? before.sinceMs : this.#evidence.clock.monotonic();
    const patienceMs = Math.max(startTimeoutMs ?? 0, DEFAULTS.startTimeoutMs);
    this.#stuck = { sinceMs, ready, starting: Boolean(starting), podsRefused, patienceMs };
    if (sinceMs !== before?.sinceMs) this.#wait();
    this.#review();
    return this.#said;
  }

  close(): void {
    this.#cancelTimer?.();
    this.#stopLooking?.();
    this.#stuck = this.#said = this.#stopLooking = this.#cancelTimer = undefined;
  }

  #find({ sinceMs, starting, podsRefused, patienceMs }: Stuck): Finding | undefined {
    if (podsRefused !== undefined) return refused(podsRefused);
    if (!this.#stopLooking) return undefined;
    const { clock } = this.#evidence;
    const waitedMs = clock.monotonic() - sinceMs;
    const [waiting] = this.#evidence.about(this.#target, 'waiting');
    if (waiting)
      return {
        obstacle: { reason: UNSCHEDULABLE, message: `pods cannot be scheduled: ${waiting.message}` },
        lasting: waitedMs >= UNSCHEDULABLE_PATIENCE_MS,
      };
    if (starting) return waitedMs >= patienceMs ? NOT_READY : undefined;
    const refusals = this.#evidence.about(this.#target, 'refusals');
    const event = refusals.findLast(({ madeAtMs = 0 }) => clock.now() < madeAtMs + EVENT_LIFE_MS);
    return event && refused(event.message);
  }

  /** Returns whether the obstacle changed. Each retry words it anew, so the first words are kept. */
  #review(): boolean {
    const [found, said] = [this.#stuck && this.#find(this.#stuck), this.#said];
    if (found?.obstacle.reason === said?.obstacle.reason && found?.lasting === said?.lasting) return false;
    this.#said = found;
    return true;
  }

  #recheck(): void {
    if (this.#review()) this.#onChange();
  }

  #wait(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    if (!this.#stuck) return;
    const { clock } = this.#evidence;
    const waitedMs = clock.monotonic() - this.#stuck.sinceMs;
    const nextMs = Math.min(
      ...[LOOK_AFTER_MS, UNSCHEDULABLE_PATIENCE_MS, this.#stuck.patienceMs].filter((ms) => ms > waitedMs),
    );
    if (nextMs === Infinity) return;
    this.#cancelTimer = clock.after(nextMs - waitedMs, () => {
      this.#stopLooking ??= this.#evidence.look(this.#target.namespace, this.#recheck.bind(this));
      this.#wait();
      this.#recheck();
    });
  }
}

export function watchShortfalls({ kube, clock, namespace }: ObserverContext): Shortfalls {
  const listeners = createKeyedListeners();
  let open: { stores: Store<Complaint>[]; waiting: Complaints; refusals: Complaints } | undefined;
  let users = 0;
  let cancelLinger: Cancel | undefined;

  function byNamespace(store: Store<Complaint>): Complaints {
    store.subscribe((_key, current, previous) => {
      listeners.notify((current ?? previous)?.namespace ?? '');
    });
    store.onHealth(() => {
      listeners.notifyAll();
    });
    return store.index((complaint) => [complaint.namespace]);
  }

  function close(): void {
    cancelLinger?.();
    for (const store of open?.stores ?? []) store.close();
    open = undefined;
  }

  // These watches only explain, so a broken or forbidden one holds nothing back.
  function look(at: string, onChange: () => void): Cancel {
    cancelLinger?.();
    if (!open) {
      const pods = kube.openStore({
        resource: PODS,
        namespace,
        fieldSelector: 'spec.nodeName=',
        project: unschedulable,
      });
      const events = kube.openStore({
        resource: EVENTS,
        namespace,
        fieldSelector: 'reason=FailedCreate',
        project: refusal,
      });
      open = { stores: [pods, events], waiting: byNamespace(pods), refusals: byNamespace(events) };
    }
    users++;
    const stopListening = listeners.add(at, onChange);
    return () => {
      stopListening();
      if (--users === 0) cancelLinger = clock.after(LINGER_MS, close);
    };
  }

  const evidence: Evidence = {
    clock,
    look,
    about: (target, which) => open?.[which](target.namespace).filter(({ owner }) => makesPodsOf(target, owner)) ?? [],
  };
  return { follow: (target, onChange) => new TargetShortfall(evidence, target, onChange), close };
}
