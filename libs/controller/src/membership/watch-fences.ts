import type { Plain } from '@tideline/contracts';
import type { Fence } from '@tideline/contracts/actuator';
import { LEASES, type Kube } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';
import { DEFAULT_GROUP, groupSelection, memberOf, type Lease } from './lease.ts';
import { divisionOf, openRoster, type Division } from './roster.ts';

export interface FenceOptions {
  kube: Kube;
  clock: Clock;
  namespace: string;
  group?: string | undefined;
}

export interface Fences {
  /** Says why a decision must be refused, or gives undefined. It never rejects. */
  check(fence: Plain<Fence>, shardKey: string): Promise<string | undefined>;
  /** The same for a decision that passed `check` and has waited since, by what is known without a call. */
  recheck(fence: Plain<Fence>): string | undefined;
  close(): void;
}

const LIST_TIMEOUT_MS = 5000;
// Far longer than any decision lives.
const REMEMBER_MS = 60_000;

/**
 * Checks that a decision comes from the observer that owns its key now. Ownership follows from the Leases alone,
 * so it also protects a successor that has decided to hold, and so has sent nothing.
 */
export function watchFences({ kube, clock, namespace, group = DEFAULT_GROUP }: FenceOptions): Fences {
  const selection = groupSelection(namespace, group);
  const roster = openRoster(kube, clock, selection, noteEpochs);
  // When each recent epoch was last in the roster. One that is not here may only be newer than the watch.
  const epochs = new Map<string, number>();
  let running: Promise<unknown> = Promise.resolve();
  let waiting: Promise<Division> | undefined;

  function noteEpochs(): void {
    const nowMs = clock.monotonic();
    for (const [epoch, seenAtMs] of epochs) if (seenAtMs < nowMs - REMEMBER_MS) epochs.delete(epoch);
    for (const { epoch } of roster.division.members.values()) epochs.set(epoch, nowMs);
  }

  /** Callers share one list, but never one that began before they asked. */
  function readDivision(): Promise<Division> {
    if (waiting) return waiting;
    waiting = running.then(async () => {
      waiting = undefined;
      const leases = await kube.list<Lease>(LEASES, selection, { priority: 'immediate', timeoutMs: LIST_TIMEOUT_MS });
      return divisionOf(leases.map(memberOf));
    });
    running = waiting.catch(() => undefined);
    return waiting;
  }

  /** A renewal that is overdue may mean that the watch has stalled, and has missed a successor too. */
  function isCurrent(lease: string): boolean {
    const leaseMs = (roster.division.members.get(lease)?.leaseSeconds ?? 0) * 1000;
    return roster.fresh && clock.monotonic() - roster.seenAtMs(lease) < leaseMs / 2;
  }

  function expiry({ expiresAtMs }: Plain<Fence>): string | undefined {
    const lateMs = clock.now() - expiresAtMs;
    return lateMs < 0 ? undefined : `the decision expired ${lateMs.toFixed(0)} ms ago, by the actuator's clock`;
  }

  return {
    async check(fence, shardKey) {
      const expired = expiry(fence);
      if (expired) return expired;
      if (isCurrent(fence.lease) && !objection(roster.division, fence, shardKey)) return undefined;
      // The observer's watch may be ahead of ours, so only the API server can refuse.
      try {
        return objection(await readDivision(), fence, shardKey) ?? expiry(fence);
      } catch (error) {
        return `the observers' Leases cannot be read: ${errorMessage(error)}`;
      }
    },
    recheck({ expiresAtMs, lease, epoch }) {
      if (clock.now() >= expiresAtMs) return 'the decision expired while it waited';
      const ended = epochs.has(epoch) && roster.division.members.get(lease)?.epoch !== epoch;
      return ended ? `the Lease "${lease}" ended while the decision waited` : undefined;
    },
    close() {
      roster.close();
    },
  };
}

function objection({ members, ownerOf }: Division, fence: Plain<Fence>, shardKey: string): string | undefined {
  const sender = members.get(fence.lease);
  if (!sender) return `the Lease "${fence.lease}" is gone`;
  if (sender.epoch !== fence.epoch) return `the Lease "${fence.lease}" has another epoch now`;
  const owner = ownerOf(shardKey);
  return owner && owner !== sender ? `the observer "${owner.identity}" is responsible now` : undefined;
}
