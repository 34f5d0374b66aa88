import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, startService, type Service } from '../stack/index.ts';
import { openFleet, untilQuiet } from './fleet.ts';
import { tlsFlags, withRig } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable, quantile } from './statistics.ts';
import { serviceTotal } from './usage.ts';

/** The workloads whose demand rises as the observer goes. Half of them were its own. */
const GROWING = 20;
const ENDINGS = {
  Stopped: (observer: Service) => observer.stop(),
  Killed: (observer: Service) => observer.kill(),
  'Frozen, as when its node vanishes': (observer: Service) => Promise.resolve(observer.freeze()),
};

/** Ends one of two observers, and times until workloads whose demand rose right after have all been scaled. */
export async function benchTakeover({ fleet: largest, rounds }: Settings): Promise<void> {
  const size = Math.max(GROWING, largest / 5);
  await withRig(async (rig) => {
    const { cluster } = rig;
    const [fleet, tls] = [await openFleet(rig), await tlsFlags()];
    const growing = (await fleet.add(size, { load: 1 })).slice(-GROWING);
    const decider = await startService('decider', { args: tls.decider });
    const actuator = await startService('actuator', { cluster, args: tls.actuator });
    const args = [...tls.observer, '--decider', decider.address, '--actuator', actuator.address];
    const start = (name: string): Promise<Service> =>
      startService('observer', { cluster, args: [...args, '--identity', name] });
    const [victim, survivor] = [await start('a'), await start('b')];
    let replicas = 1;

    async function round(end: (observer: Service) => Promise<unknown>): Promise<number> {
      await eventually(async () => (await serviceTotal(survivor, /^tideline_policy_ready/)) < size, {
        intervalMs: 500,
      });
      await untilQuiet(rig);
      // At any point between two renewals of its Lease.
      await sleep(Math.random() * 2000);
      replicas++;
      const scaled = Promise.all(growing.map((name) => fleet.seen(name, replicas)));
      const startMs = performance.now();
      await end(victim);
      await Promise.all(growing.map((name) => rig.redis.client.rpush(fleet.key(name), 'message')));
      const seconds = (Math.max(...(await scaled)) - startMs) / 1000;
      await victim.kill();
      await victim.start();
      return seconds;
    }

    const rows: (string | number)[][] = [];
    for (const [name, end] of Object.entries(ENDINGS)) {
      const samples: number[] = [];
      while (samples.length < rounds / 40) samples.push(await round(end));
      rows.push([name, quantile(samples, 0.5), Math.max(...samples)]);
    }
    fleet.stop();
    await Promise.all([victim, survivor, decider, actuator].map((service) => service.kill()));
    printTable(
      `One of two observers goes, with ${size} Autoscalers and mTLS`,
      ['It is', 'Median, s', 'Worst, s'],
      rows,
    );
  });
}
