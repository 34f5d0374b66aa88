// What the NodeScalers of one observer, which has them all, know of each other.
import type { Plain } from '@tideline/contracts';
import type { NodeCheckpoint } from '@tideline/contracts/nodes';
import type { NodeScaler } from '@tideline/api/node-scaler';
import type { PoolReading } from '@tideline/node-providers';
import type { KnownPool } from '@tideline/workloads/nodes';

export interface PoolState {
  reading: PoolReading | undefined;
  error: string | undefined;
  /** The size that is being asked for, until a reading shows what came of that. */
  askedFor: number | undefined;
  checkpoint: Plain<NodeCheckpoint> | undefined;
}

export interface PoolMember {
  state(): PoolState;
  /** Another pool's state has changed. */
  changed(): void;
}

export interface Pools {
  join(name: string, member: PoolMember): () => void;
  /** Tells the others of a change in this pool. */
  announce(name: string): void;
  describe(scaler: NodeScaler, nowMs: number): KnownPool;
  /** Counts the purchases that have begun, so that a pool can see whether its share is still the one that it was given. */
  purchases: number;
}

function unavailability({ spec, status }: NodeScaler, state: PoolState | undefined, nowMs: number): string | undefined {
  if (spec.pause ?? state?.reading?.paused !== undefined) return 'paused';
  if (state?.error !== undefined) return 'unreachable';
  return Date.parse(status?.backoffUntil ?? '') > nowMs ? 'backing off' : undefined;
}

export function createPools(): Pools {
  const members = new Map<string, PoolMember>();
  return {
    purchases: 0,
    join(name, member) {
      members.set(name, member);
      return () => {
        if (members.get(name) === member) members.delete(name);
      };
    },
    announce(name) {
      for (const [other, member] of members) if (other !== name) member.changed();
    },
    describe(scaler, nowMs) {
      const state = members.get(scaler.metadata.name)?.state();
      const known = { scaler, checkpoint: state?.checkpoint, unavailable: unavailability(scaler, state, nowMs) };
      // Until its provider first answers it is taken to have room, so that a restart does not pass its pods on.
      if (!state?.reading) return { ...known, size: scaler.status?.nodes ?? 0, instances: [] };
      const { size, max, instances, template, indivisible } = state.reading;
      return { ...known, size: Math.max(size, state.askedFor ?? 0), max, instances, template, indivisible };
    },
  };
}
