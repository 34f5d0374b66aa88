import { hasStatus, LEASES, type KubeClient } from '@tideline/kube';
import type { Logger } from '@tideline/telemetry';
import type { Cancel, Clock } from '@tideline/timing';
import type { Exits } from './exits.ts';
import type { Member } from './lease.ts';
import type { Roster } from './roster.ts';

/** Removes the Leases of peers that have stopped renewing them, or whose process has ended. */
export interface Reaper {
  /** Reports whether our own renewal succeeded. */
  noteRenewal(succeeded: boolean): void;
  /** Sets the timer for the next Lease to run out. */
  review(): void;
  close(): void;
}

export interface ReaperOptions {
  kube: KubeClient;
  clock: Clock;
  log: Logger;
  namespace: string;
  ownLease: string;
  roster: Roster;
  exits: Pick<Exits, 'foundAtMs'>;
  /** A longer pause between our own renewals means that peers may have been held up too. */
  longestGapMs: number;
}

const RETRY_MS = 1000;
// A renewal that was on its way may land after the exit. One that comes later shows that the peer lives.
const LAST_RENEWAL_MS = 1000;

/**
 * Only time in which we could renew our own Lease counts against a peer. So an outage of the API server, or a
 * pause of the whole machine, removes nobody. Removal is a compare-and-swap, so a late renewal wins.
 */
export function createReaper(options: ReaperOptions): Reaper {
  const { kube, clock, log, namespace, ownLease, roster, exits, longestGapMs } = options;
  let renewedAtMs = -Infinity;
  let healthySinceMs = Infinity;
  let notBeforeMs = -Infinity;
  let stopTimer: Cancel | undefined;
  let closed = false;

  const peers = (): Member[] => [...roster.division.members.values()].filter(({ lease }) => lease !== ownLease);
  const isHealthy = (): boolean => clock.monotonic() - renewedAtMs <= longestGapMs;
  const hasExited = (peer: Member): boolean =>
    roster.seenAtMs(peer.lease) < (exits.foundAtMs(peer) ?? -Infinity) + LAST_RENEWAL_MS;
  const expiryMs = (peer: Member): number =>
    Math.max(roster.seenAtMs(peer.lease), healthySinceMs) + peer.leaseSeconds * 1000;
  const dueMs = (peer: Member): number => Math.max(notBeforeMs, hasExited(peer) ? 0 : expiryMs(peer));

  async function remove(peer: Member): Promise<void> {
    const { lease, identity, resourceVersion } = peer;
    const why = hasExited(peer) ? 'whose process has ended' : 'that stopped renewing its Lease';
    try {
      const removed = await kube.delete(LEASES, { namespace, name: lease }, { resourceVersion, priority: 'immediate' });
      if (removed) log.warn({ observer: identity }, `removed an observer ${why}`);
    } catch (error) {
      if (!hasStatus(error, 409) && !closed) log.warn({ observer: identity, error }, 'cannot remove an expired Lease');
    }
  }

  function review(): void {
    stopTimer?.();
    if (closed || !isHealthy()) return;
    const due = peers().filter((peer) => dueMs(peer) <= clock.monotonic());
    for (const peer of due) void remove(peer);
    if (due.length > 0) notBeforeMs = clock.monotonic() + RETRY_MS;
    const nextMs = Math.min(...peers().map(dueMs));
    if (Number.isFinite(nextMs)) stopTimer = clock.after(nextMs - clock.monotonic(), review);
  }

  return {
    noteRenewal(succeeded) {
      if (!isHealthy()) healthySinceMs = clock.monotonic();
      renewedAtMs = succeeded ? clock.monotonic() : -Infinity;
    },
    review,
    close() {
      closed = true;
      stopTimer?.();
    },
  };
}
