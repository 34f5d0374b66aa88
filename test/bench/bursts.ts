import { setTimeout as sleep } from 'node:timers/promises';
import { mapLimited } from '@tideline/timing';
import type { Tideline } from '../stack/index.ts';
import { openFleet, untilQuiet } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable, spreadOf } from './statistics.ts';
import { apiWrites, cpuSeconds, pidsOf, serviceTotal } from './usage.ts';

const REPEATS = 5;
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

/** A wave of bare writes, and the wake-up right after it. */
interface Pair {
  bare: Wave;
  woken: Wave;
}

function summarise(pairs: Pair[]): (string | number)[] {
  const median = (of: (pair: Pair) => number): number => spreadOf(pairs.map(of)).median;
  const share = ({ bare, woken }: Pair): number => (100 * woken.rate) / bare.rate;
  return [
    median(({ woken }) => woken.rate),
    median(({ bare }) => bare.rate),
    median(share),
    `${Math.min(...pairs.map(share)).toFixed(0)} to ${Math.max(...pairs.map(share)).toFixed(0)}`,
    median(({ woken }) => woken.writerCpu),
    median(({ bare }) => bare.writerCpu),
    median(({ woken }) => woken.serverCpu),
  ];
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

    const keys = scaled.map((name) => fleet.key(name));
    const push = (): Promise<unknown> => client.pipeline(keys.map((key) => ['rpush', key, 'message'])).exec();
    let count = 0;

    // In turn, so that whatever disturbs the machine disturbs both alike.
    async function pair(tideline: Tideline): Promise<Pair> {
      count += 1;
      const write = (name: string): Promise<unknown> => fleet.writeScale(name, count);
      const bare = await wave(unscaled, count, [process.pid], () => mapLimited(unscaled, BARE_WIDTH, write));
      const woken = await wave(scaled, 1, pidsOf(tideline), push);
      await wave(scaled, 0, [], () => client.del(keys));
      return { bare, woken };
    }

    const rows: (string | number)[][] = [];
    for (const mode of ['run', 'separate'] as const) {
      await withTideline(rig, mode, async (tideline) => {
        const pairs: Pair[] = [];
        while (pairs.length < REPEATS) pairs.push(await pair(tideline));
        rows.push([MODES[mode], ...summarise(pairs)]);
      });
    }
    fleet.stop();
    printTable(
      `${size} workloads wake at once, medians of ${REPEATS}`,
      ['', 'A second', 'Bare writes', '% of bare', 'Range', 'CPU, s', "Bare writer's", "API server's"],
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
