import { randomUUID } from 'node:crypto';
import { hasStatus, LEASES, type CallOptions, type KubeClient } from '@tideline/kube';
import type { Clock } from '@tideline/timing';
import { leaseManifest, leaseName, memberOf, renewalPatch, type Claim, type Lease, type Member } from './lease.ts';

/** The latest write of our Lease that is known to have succeeded. */
export interface Hold {
  epoch: string;
  resourceVersion: string;
  /** When the write was sent, by both clocks: one can jump, and the other stands still while the machine sleeps. */
  sentAtMs: number;
  sentAtMonotonicMs: number;
}

export interface OwnLease {
  readonly name: string;
  /** Undefined before the Lease is acquired, and once it is known to be lost. It may have lapsed. */
  readonly hold: Hold | undefined;
  /** How much longer the Lease lasts. A peer removes it sooner only if it finds this process gone. */
  remainingMs(): number;
  /** Renews the Lease, or acquires it in a new epoch. Throws, saying why, when it cannot. */
  renew(): Promise<void>;
  release(): Promise<void>;
}

export function createOwnLease(kube: KubeClient, clock: Clock, namespace: string, claim: Claim): OwnLease {
  const target = { namespace, name: leaseName(claim) };
  const leaseMs = claim.leaseSeconds * 1000;
  const call: CallOptions = { priority: 'immediate', timeoutMs: leaseMs / 2 };
  let hold: Hold | undefined;
  let latestEpoch: string | undefined;
  let everHeld = false;
  let rival = { resourceVersion: '', seenAtMs: 0 };

  async function write(epoch: string, send: (nowMs: number) => Promise<Lease>): Promise<void> {
    const sent = { sentAtMs: clock.now(), sentAtMonotonicMs: clock.monotonic() };
    const { metadata } = await send(sent.sentAtMs);
    hold = { ...sent, epoch, resourceVersion: metadata.resourceVersion };
    everHeld = true;
  }

  /** A new process takes over from its predecessor at once. One that was displaced waits, or the two would fight. */
  function mustYieldTo({ epoch, resourceVersion, leaseSeconds }: Member): boolean {
    if (!everHeld || epoch === latestEpoch) return false;
    if (resourceVersion !== rival.resourceVersion) rival = { resourceVersion, seenAtMs: clock.monotonic() };
    return clock.monotonic() - rival.seenAtMs < leaseSeconds * 1000;
  }

  async function acquire(): Promise<void> {
    const existing = await kube.get<Lease>(LEASES, target, call);
    if (existing && mustYieldTo(memberOf(existing))) {
      throw new Error(`another observer has the identity "${claim.identity}"; this one stands by`);
    }
    const epoch = randomUUID();
    latestEpoch = epoch;
    await write(epoch, (nowMs) => {
      const manifest = leaseManifest(claim, epoch, nowMs, existing?.metadata.resourceVersion);
      return existing ? kube.patch(LEASES, target, manifest, call) : kube.create(LEASES, namespace, manifest, call);
    });
  }

  return {
    name: target.name,
    get hold() {
      return hold;
    },
    remainingMs: () =>
      hold ? leaseMs - Math.max(clock.now() - hold.sentAtMs, clock.monotonic() - hold.sentAtMonotonicMs) : 0,
    async renew() {
      if (!hold) return acquire();
      const { epoch } = hold;
      try {
        await write(epoch, (nowMs) => kube.patch(LEASES, target, renewalPatch(epoch, nowMs), call));
      } catch (error) {
        // 422 is the failed test of the epoch.
        if (!hasStatus(error, 404) && !hasStatus(error, 422)) throw error;
        hold = undefined;
        await acquire();
      }
    },
    async release() {
      hold = undefined;
      if (!latestEpoch) return;
      const existing = await kube.get<Lease>(LEASES, target, call);
      if (!existing || memberOf(existing).epoch !== latestEpoch) return;
      await kube.delete(LEASES, target, { ...call, resourceVersion: existing.metadata.resourceVersion });
    },
  };
}
