import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../stack/index.ts';
import { openFleet } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { serviceTotal } from './usage.ts';

const STANDING = 100;
const PERIODS = 6;
const CYCLE_MS = 1000;

const heapMiB = async (service: Service): Promise<number> =>
  (await serviceTotal(service, /^nodejs_heap_size_used_bytes/)) / 2 ** 20;

/** Creates, loads, edits and deletes policies without pause. The heap's low point in each period is what is alive. */
export async function benchChurn({ churnMinutes }: Settings): Promise<void> {
  await withRig((rig) =>
    withTideline(rig, 'run', async (tideline) => {
      const fleet = await openFleet(rig);
      const { namespace } = fleet;
      const alive = await fleet.add(STANDING, { load: 1 });
      let cycles = 0;

      async function cycle(): Promise<void> {
        alive.push(...(await fleet.add(1, { load: 1 })));
        await rig.redis.client.rpush(fleet.key(alive[STANDING / 2]!), 'message');
        await namespace.patch('Autoscaler', alive[STANDING / 4]!, { spec: { maxReplicas: 50 } });
        const oldest = alive.shift()!;
        await Promise.all([
          namespace.delete('Autoscaler', oldest),
          namespace.delete('Deployment', oldest),
          rig.redis.client.del(fleet.key(oldest)),
        ]);
      }

      const rows: number[][] = [];
      for (let period = 1; period <= PERIODS; period++) {
        let lowest = Infinity;
        for (const endMs = performance.now() + (churnMinutes * 60_000) / PERIODS; performance.now() < endMs; cycles++) {
          await Promise.all([cycle(), sleep(CYCLE_MS)]);
          if (cycles % 4 === 0) lowest = Math.min(lowest, await heapMiB(tideline.observer));
        }
        rows.push([(period * churnMinutes) / PERIODS, cycles, lowest]);
      }
      fleet.stop();
      printTable(
        `Churn among ${STANDING} Autoscalers, ${MODES.run}`,
        ['Minute', 'Created, edited and deleted so far', 'Lowest heap, MiB'],
        rows,
      );
    }),
  );
}
