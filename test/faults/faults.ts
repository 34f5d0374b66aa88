import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from './dice.ts';
import type { Installation } from './installation.ts';

interface Fault {
  kind: string;
  victim: string;
  /** Breaks the victim, and mends it after about this long. */
  strike(forMs: number): Promise<void>;
}

function outage(kind: string, victim: string, begin: () => unknown, end: () => unknown): Fault {
  return {
    kind,
    victim,
    async strike(forMs) {
      await begin();
      await sleep(forMs);
      await end();
    },
  };
}

function faultsOf({ services, proxies, cluster, redis }: Installation): Fault[] {
  const sorted = <T>(map: Map<string, T>): [string, T][] => [...map].sort(([a], [b]) => a.localeCompare(b));
  return [
    ...sorted(services).flatMap(([name, service]) => [
      outage(
        'kill',
        name,
        () => service.kill(),
        () => service.start(),
      ),
      outage(
        'freeze',
        name,
        () => service.freeze(),
        () => service.resume(),
      ),
    ]),
    ...sorted(proxies).map(([name, proxy]) =>
      outage(
        'stalled watch',
        name,
        () => proxy.stall(),
        () => proxy.resume(),
      ),
    ),
    outage(
      'Redis restart',
      'redis',
      () => redis.stop(),
      () => redis.start(),
    ),
    { kind: 'API server restart', victim: 'kube-apiserver', strike: () => cluster.restartApiServer() },
  ];
}

/** Strikes `count` faults, which overlap unless they have one victim. Returns how many there were of each kind. */
export async function injectFaults(
  installation: Installation,
  dice: Dice,
  count: number,
  say: (line: string) => void,
): Promise<Map<string, number>> {
  const faults = faultsOf(installation);
  const kinds = [...new Set(faults.map(({ kind }) => kind))];
  const busy = new Map<string, Promise<void>>();
  const tally = new Map<string, number>();

  for (let index = 0; index < count; index++) {
    // Even a short run starts with one of each kind.
    const fault = dice.pick(faults.filter(({ kind }) => kind === (kinds[index] ?? kind)));
    // Some outlast a Lease, and some do not.
    const forMs = dice.between(200, 10_000);
    await busy.get(fault.victim);
    say(`fault ${index + 1}/${count}: ${fault.kind} of ${fault.victim}`);
    busy.set(fault.victim, fault.strike(forMs));
    tally.set(fault.kind, (tally.get(fault.kind) ?? 0) + 1);
    await sleep(dice.between(500, 3000));
  }
  await Promise.all(busy.values());
  return tally;
}
