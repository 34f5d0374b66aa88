import type { Cancel } from '@tideline/timing';
import type { Priority } from './client.ts';
import { KubeError } from './kube-error.ts';

export interface Limiter {
  /** Calls `start` when there is room, perhaps at once. The result gives the place back, in the queue or in flight. */
  enter(priority: Priority, start: () => void): Cancel;
}

const MAX_QUEUED = 20_000;
const QUEUED_PRIORITIES = ['urgent', 'normal', 'background'] as const;

/**
 * Bounds the calls in flight. Each priority leaves part of the limit to those above it, so an urgent call
 * waits only for other urgent ones. A priority with nothing in flight may always start one call, so none starves.
 */
export function createLimiter(maxInFlight: number): Limiter {
  const lane = (share: number): { ceiling: number; inFlight: number; queue: Set<() => void> } => ({
    ceiling: Math.floor(maxInFlight * share),
    inFlight: 0,
    queue: new Set(),
  });
  const lanes = { urgent: lane(1), normal: lane(1 / 2), background: lane(1 / 8) };
  let inFlight = 0;

  function admit(): void {
    for (const priority of QUEUED_PRIORITIES) {
      const current = lanes[priority];
      for (const begin of current.queue) {
        if (inFlight >= current.ceiling && current.inFlight > 0) break;
        current.queue.delete(begin);
        current.inFlight += 1;
        inFlight += 1;
        begin();
      }
    }
  }

  return {
    enter(priority, start) {
      if (priority === 'immediate') {
        start();
        return () => undefined;
      }
      const own = lanes[priority];
      if (own.queue.size >= MAX_QUEUED) {
        throw new KubeError(429, 'TooManyRequests', 'too many calls are waiting for the API server');
      }
      let running = false;
      const begin = (): void => {
        running = true;
        start();
      };
      own.queue.add(begin);
      admit();
      return () => {
        own.queue.delete(begin);
        if (!running) return;
        running = false;
        own.inFlight -= 1;
        inFlight -= 1;
        admit();
      };
    },
  };
}
