import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, openFleet, untilQuiet } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { apiWrites, cpuSeconds, pidsOf, serviceTotal } from './usage.ts';

const REPEATS = 3;
const BARE_WIDTH = 32;
const HOT_WRITES_PER_SECOND = 10_000;
const HOT_SECONDS = 5;

interface Wave {
  /** Changes a second, from the cause until the watch has shown the last of them. */
  rate: number;
  /** Processor seconds over that time: the API server's, and the writer's. */
  serverCpu: number;
  writerCpu: number;
}

function medianOf(waves: Wave[]): Wave {
  return waves.toSorted((a, b) => a.rate - b.rate)[waves.length >> 1]!;
}

/** Many workloads that wake at once, against the rate at which the API server takes bare writes. */
export async function benchWake({ fleet: largest }: Settings): Promise<void> {
  const size = largest / 5;
  await withRig(async (rig) => {
    const fleet = await openFleet(rig);
    const [scaled, unscaled] = [await fleet.add(size), await fleet.add(size, { signal: null })];
    const { client } = rig.redis;

    async function wave(
      names: string[],
      replicas: number,
      writer: number[],
      cause: () => Promise<unknown>,
    ): Promise<Wave> {
      await untilQuiet(rig);
      const seen = Promise.all(names.map((name) => fleet.seen(name, replicas)));
      const server = [rig.cluster.apiServer.process.pid];
      const [serverBefore, writerBefore, startMs] = [cpuSeconds(server), cpuSeconds(writer), performance.now()];
      await cause();
      const rate = (1000 * size) / (Math.max(...(await seen)) - startMs);
      return { rate, serverCpu: cpuSeconds(server) - serverBefore, writerCpu: cpuSeconds(writer) - writerBefore };
    }

    const bare: Wave[] = [];
    for (let count = 1; count <= REPEATS; count++) {
      const write = (name: string): Promise<unknown> => fleet.writeScale(name, count);
      bare.push(await wave(unscaled, count, [process.pid], () => inParallel(unscaled, BARE_WIDTH, write)));
    }
    const results: [string, Wave][] = [['Bare writes', medianOf(bare)]];
    const keys = scaled.map((name) => fleet.key(name));
    for (const mode of ['run', 'separate'] as const) {
      const woken: Wave[] = [];
      await withTideline(rig, mode, async (tideline) => {
        for (let repeat = 0; repeat < REPEATS; repeat++) {
          woken.push(
            await wave(scaled, 1, pidsOf(tideline), () =>
              client.pipeline(keys.map((key) => ['rpush', key, 'message'])).exec(),
            ),
          );
          await wave(scaled, 0, [], () => client.del(keys));
        }
      });
      results.push([MODES[mode], medianOf(woken)]);
    }
    fleet.stop();
    printTable(
      `${size} workloads wake at once, median of ${REPEATS}`,
      ['', 'A second', '% of bare', "Writer's CPU, s", "API server's CPU, s"],
      results.map(([name, { rate, writerCpu, serverCpu }]) => [
        name,
        rate,
        (100 * rate) / medianOf(bare).rate,
        writerCpu,
        serverCpu,
      ]),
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
