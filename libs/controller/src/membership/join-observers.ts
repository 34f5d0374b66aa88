import type { Plain } from '@tideline/contracts';
import type { Fence } from '@tideline/contracts/actuator';
import type { Kube } from '@tideline/kube';
import { gauge, type Telemetry } from '@tideline/telemetry';
import { sleep, type Cancel, type Clock } from '@tideline/timing';
import { watchExits, type ExitOptions } from './exits.ts';
import { DEFAULT_GROUP, DEFAULT_LEASE_SECONDS, groupSelection, type Member } from './lease.ts';
import { createOwnLease } from './own-lease.ts';
import { createReaper } from './reaper.ts';
import { keepRenewing } from './renewal-loop.ts';
import { openRoster } from './roster.ts';

export interface MembershipOptions {
  kube: Kube;
  clock: Clock;
  telemetry: Telemetry;
  /** Where the Leases are kept. */
  namespace: string;
  /** Unique among the observers that run at one time, such as the pod's name. */
  identity: string;
  /** Where peers reach this observer over gRPC. */
  address: string;
  /** How to reach a peer, to learn at once that it has been killed. Without it, that takes until its Lease runs out. */
  dial?: ExitOptions['dial'];
  /** Observers divide the keys within their group. Defaults to `tideline-observer`. */
  group?: string | undefined;
  /** How long a silent observer keeps its keys. Defaults to 7, with a renewal every 2 s. */
  leaseSeconds?: number | undefined;
}

export interface Observer {
  identity: string;
  address: string;
  self: boolean;
}

export interface Membership {
  owns(shardKey: string): boolean;
  /** Undefined while no observer is known. */
  ownerOf(shardKey: string): Observer | undefined;
  /** Every observer of the group, this one included. */
  peers(): Observer[];
  /** Undefined while our Lease is not provably held. It never outlives the Lease. */
  fence(ttlMs: number): Plain<Fence> | undefined;
  /** Called when keys may have moved, when our epoch changes, and when fences can be had again after a lapse. */
  onChange(listener: () => void): Cancel;
  /** Hands our keys over at once. It never rejects. */
  leave(): Promise<void>;
}

const RENEWALS_PER_LEASE = 3.5;
const JOIN_WAIT_MS = 5000;

/** Resolves once this observer is a member, or has failed to become one; then it keeps trying. */
export async function joinObservers(options: MembershipOptions): Promise<Membership> {
  const { kube, clock, telemetry, namespace, identity, address } = options;
  const { group = DEFAULT_GROUP, leaseSeconds = DEFAULT_LEASE_SECONDS } = options;
  const { log } = telemetry;
  const intervalMs = (leaseSeconds * 1000) / RENEWALS_PER_LEASE;
  const listeners = new Set<() => void>();
  const [joining, staying] = [new AbortController(), new AbortController()];
  const lease = createOwnLease(kube, clock, namespace, { group, identity, address, leaseSeconds });
  const roster = openRoster(kube, clock, groupSelection(namespace, group), refresh);
  const longestGapMs = leaseSeconds * 1000 - intervalMs;
  const exits = watchExits({ clock, dial: options.dial, onExit: refresh });
  const reaper = createReaper({ kube, clock, log, namespace, ownLease: lease.name, roster, exits, longestGapMs });
  let announced = '';
  let withheld = false;

  const isSelf = (member: Member | undefined): boolean =>
    !staying.signal.aborted && member?.lease === lease.name && member.epoch === lease.hold?.epoch;
  const isMember = (): boolean => isSelf(roster.division.members.get(lease.name));
  const observerOf = (member: Member): Observer => ({
    identity: member.identity,
    address: member.address,
    self: isSelf(member),
  });

  function refresh(): void {
    const members = [...roster.division.members.values()];
    if (!staying.signal.aborted) exits.follow(members.filter((member) => member.lease !== lease.name));
    reaper.review();
    if (isMember()) joining.abort();
    const view = members
      .map((member) => `${member.lease} ${member.epoch} ${String(isSelf(member))}`)
      .sort()
      .join();
    const regained = withheld && isMember() && lease.remainingMs() > 0;
    if (view === announced && !regained) return;
    [announced, withheld] = [view, withheld && !regained];
    for (const listener of listeners) {
      try {
        listener();
      } catch (error) {
        log.error({ error }, 'cannot handle a change of observers');
      }
    }
  }

  let renewed = false;
  const renewing = keepRenewing({
    lease,
    clock,
    log,
    intervalMs,
    signal: staying.signal,
    beforeRenewal() {
      // Our own renewals are a heartbeat for the watch, and show a stall sooner than it can tell by itself.
      const echoed = roster.division.members.get(lease.name)?.resourceVersion === lease.hold?.resourceVersion;
      if (renewed && !echoed) roster.reopen();
    },
    afterRenewal(succeeded) {
      renewed = succeeded;
      if (!succeeded) joining.abort();
      reaper.noteRenewal(succeeded);
      refresh();
    },
  });
  observeMembership(telemetry, () => ({ observers: roster.division.members.size, held: lease.remainingMs() > 0 }));
  await sleep(clock, JOIN_WAIT_MS, joining.signal);

  async function leave(): Promise<void> {
    staying.abort();
    listeners.clear();
    exits.follow([]);
    reaper.close();
    roster.close();
    await renewing;
    await lease.release().catch((error: unknown) => {
      log.warn({ error }, 'cannot release the Lease; it will expire');
    });
  }

  let left: Promise<void> | undefined;
  return {
    owns: (shardKey) => isSelf(roster.division.ownerOf(shardKey)),
    ownerOf(shardKey) {
      const owner = roster.division.ownerOf(shardKey);
      return owner && observerOf(owner);
    },
    peers: () => [...roster.division.members.values()].map(observerOf),
    fence(ttlMs) {
      const [nowMs, remainingMs] = [clock.now(), lease.remainingMs()];
      if (lease.hold && remainingMs > 0 && isMember()) {
        return { expiresAtMs: nowMs + Math.min(ttlMs, remainingMs), lease: lease.name, epoch: lease.hold.epoch };
      }
      withheld = true;
      return undefined;
    },
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    leave: () => (left ??= leave()),
  };
}

function observeMembership({ meter }: Telemetry, read: () => { observers: number; held: boolean }): void {
  gauge(meter, 'tideline_observers').addCallback((result) => {
    result.observe(read().observers);
  });
  gauge(meter, 'tideline_lease_held').addCallback((result) => {
    result.observe(Number(read().held));
  });
}
