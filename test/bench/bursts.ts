import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, openFleet, untilQuiet, type Fleet } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable, quantile } from './statistics.ts';
import { apiWrites, serviceTotal } from './usage.ts';

const REPEATS = 3;
const BARE_WIDTH = 32;
const HOT_WRITES_PER_SECOND = 10_000;
const HOT_SECONDS = 5;

/** Changes a second, from the cause until the watch has shown the last of them. */
async function rate(fleet: Fleet, names: string[], replicas: number, cause: () => Promise<unknown>): Promise<number> {
  const seen = Promise.all(names.map((name) => fleet.seen(name, replicas)));
  const startMs = performance.now();
  await cause();
  return (1000 * names.length) / (Math.max(...(await seen)) - startMs);
}

/** Many workloads that wake at once, against the rate at which the API server takes bare writes. */
export async function benchWake({ fleet: largest }: Settings): Promise<void> {
  const size = largest / 5;
  await withRig(async (rig) => {
    const fleet = await openFleet(rig);
    const [scaled, unscaled] = [await fleet.add(size), await fleet.add(size, { signal: null })];
    const rows: (string | number)[][] = [];
    let count = 0;
    for (const mode of ['run', 'separate'] as const) {
      const bare: number[] = [];
      const woken: number[] = [];
      for (let repeat = 0; repeat < REPEATS; repeat++) {
        count++;
        bare.push(
          await rate(fleet, unscaled, count, () =>
            inParallel(unscaled, BARE_WIDTH, (name) => fleet.writeScale(name, count)),
          ),
        );
      }
      await withTideline(rig, mode, async () => {
        for (let repeat = 0; repeat < REPEATS; repeat++) {
          await untilQuiet(rig);
          woken.push(
            await rate(fleet, scaled, 1, () =>
              rig.redis.client.pipeline(scaled.map((name) => ['rpush', fleet.key(name), 'message'])).exec(),
            ),
          );
          await untilQuiet(rig);
          await rate(fleet, scaled, 0, () => rig.redis.client.del(scaled.map((name) => fleet.key(name))));
        }
      });
      const [theirs, ours] = [quantile(bare, 0.5), quantile(woken, 0.5)];
      rows.push([MODES[mode], theirs, ours, (100 * ours) / theirs]);
    }
    fleet.stop();
    printTable(
      `${size} workloads wake at once, median of ${REPEATS}`,
      ['', 'Bare writes a second', 'Woken a second', '%'],
      rows,
    );
  });
}

/** One key that is written all the time, with a length that asks for another count nearly every time it is read. */
export async function benchHotKey(): Promise<void> {
  await withRig((rig) =>
    withTideline(rig, 'run', async (tideline) => {
      const fleet = await openFleet(rig);
      const [name = ''] = await fleet.add(1, { load: 1 });
      await untilQuiet(rig);
      const counts = (): Promise<number[]> =>
        Promise.all([
          serviceTotal(tideline.observer, /^tideline_source_read_duration_seconds_count/),
          apiWrites(rig.cluster, 'deployments'),
          apiWrites(rig.cluster, 'autoscalers|events'),
        ]);
      const [before, startMs] = [await counts(), performance.now()];
      const elapsed = (): number => (performance.now() - startMs) / 1000;
      let written = 0;
      while (elapsed() < HOT_SECONDS) {
        const batch = rig.redis.client.pipeline();
        // The length climbs to 97, and starts again.
        for (const due = elapsed() * HOT_WRITES_PER_SECOND; written < due; written++) {
          if (written % 97 === 0) batch.ltrim(fleet.key(name), 0, 0);
          else batch.rpush(fleet.key(name), 'message');
        }
        await Promise.all([batch.exec(), sleep(1)]);
      }
      const seconds = elapsed();
      const rates = (await counts()).map((count, index) => (count - before[index]!) / seconds);
      fleet.stop();
      printTable(
        'One hot key, each a second',
        ['Writes to the key', 'Reads', 'Replica writes', 'Status and Event writes'],
        [[written / seconds, ...rates]],
      );
    }),
  );
}
