import type { Cancel } from '@tideline/timing';
import type { Priority } from './client.ts';
import { KubeError } from './kube-error.ts';

export interface Limiter {
  /** Calls `start` when there is room, perhaps at once. The result gives the place back, in the queue or in flight. */
  enter(namespace: string, priority: Priority, start: () => void): Cancel;
}

interface Lane {
  ceiling: number;
  /** By namespace, in the order of their turns. */
  queues: Map<string, Set<() => void>>;
  inFlight: Map<string, number>;
}

const MAX_QUEUED_IN_NAMESPACE = 20_000;
// Two, so that one namespace's slow call does not close a lane to the others.
const NAMESPACES_ALWAYS_SERVED = 2;

function add(counts: Map<string, number>, namespace: string, change: number): void {
  const count = (counts.get(namespace) ?? 0) + change;
  if (count > 0) counts.set(namespace, count);
  else counts.delete(namespace);
}

/**
 * Bounds the calls in flight, with max-min fairness between namespaces. A namespace that is alone may use the whole
 * limit. One that holds more than its fair share cannot be made to give places back, since its calls may be slow, so
 * the others get their shares on top: the total stays under `maxInFlight * (1 + ln maxInFlight)`.
 *
 * Each priority leaves part of the limit to those above it, and may always run a call or two, so none starves.
 */
export function createLimiter(maxInFlight: number): Limiter {
  const laneOf = (share: number): Lane => ({
    ceiling: Math.floor(maxInFlight * share),
    queues: new Map(),
    inFlight: new Map(),
  });
  const lanes = { urgent: laneOf(1), normal: laneOf(3 / 4), background: laneOf(1 / 2) };
  const inFlight = new Map<string, number>();

  function hasRoom(lane: Lane, namespace: string): boolean {
    if (!lane.inFlight.has(namespace) && lane.inFlight.size < NAMESPACES_ALWAYS_SERVED) return true;
    const wanted = (inFlight.get(namespace) ?? 0) + 1;
    let load = 0;
    for (const count of inFlight.values()) load += Math.min(count, wanted);
    return load < lane.ceiling;
  }

  function admit(lane: Lane): void {
    // A namespace that gets a turn moves to the end, where this loop meets it again.
    for (const [namespace, queue] of lane.queues) {
      if (inFlight.size >= lane.ceiling && lane.inFlight.size >= NAMESPACES_ALWAYS_SERVED) return;
      const [begin] = queue;
      if (!begin || !hasRoom(lane, namespace)) continue;
      queue.delete(begin);
      lane.queues.delete(namespace);
      if (queue.size > 0) lane.queues.set(namespace, queue);
      for (const counts of [inFlight, lane.inFlight]) add(counts, namespace, 1);
      begin();
    }
  }

  return {
    enter(namespace, priority, start) {
      if (priority === 'immediate') {
        start();
        return () => undefined;
      }
      const lane = lanes[priority];
      const queue = lane.queues.get(namespace) ?? new Set();
      if (queue.size >= MAX_QUEUED_IN_NAMESPACE) {
        throw new KubeError(429, 'TooManyRequests', 'too many calls are waiting for the API server');
      }
      let running = false;
      const begin = (): void => {
        running = true;
        start();
      };
      lane.queues.set(namespace, queue.add(begin));
      admit(lane);
      return () => {
        if (queue.delete(begin) && queue.size === 0) lane.queues.delete(namespace);
        if (!running) return;
        running = false;
        for (const counts of [inFlight, lane.inFlight]) add(counts, namespace, -1);
        Object.values(lanes).forEach(admit);
      };
    },
  };
}
