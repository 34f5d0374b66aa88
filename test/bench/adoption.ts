import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, type Tideline } from '../stack/index.ts';
import { openFleet, untilQuiet, type Fleet, type Rig } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { apiWrites, cpuSeconds, pidsOf, serviceTotal } from './usage.ts';

const RESTARTS = 3;
/** The workloads whose demand rises during a restart, spread over the order in which policies are listed. */
const GROWING = 5;

const secondsSince = (startMs: number, endMs = performance.now()): number => (endMs - startMs) / 1000;

/** Makes Deployments at zero, each followed at once by an Autoscaler that has work waiting. */
async function create(rig: Rig, tideline: Tideline, fleet: Fleet, size: number): Promise<string[]> {
  const { cluster } = rig;
  const cpuBefore = cpuSeconds(pidsOf(tideline));
  const startMs = performance.now();
  const names = Array.from({ length: size }, (_, index) => `w${index}`);
  const woken = Promise.all(names.map((name) => fleet.seen(name, 1)));
  await fleet.add(size, { load: 1, replicas: 0 });
  const madeSeconds = secondsSince(startMs);
  console.error(`made after ${madeSeconds.toFixed(0)} s`);
  const wokenMs = Math.max(...(await woken));
  const writesWhenWoken = await apiWrites(cluster);
  const quietMs = await untilQuiet(rig);
  const late = (await apiWrites(cluster)) - writesWhenWoken;
  const cpuMs = 1000 * (cpuSeconds(pidsOf(tideline)) - cpuBefore);
  // Less the write that made each object.
  const perPolicy = async (resource: string, own = 0): Promise<number> =>
    (await apiWrites(cluster, resource)) / size - own;
  const writes = [await perPolicy('deployments', 1), await perPolicy('autoscalers', 1), await perPolicy('events')];
  const events = await fleet.namespace.list<{ reason: string }>('v1/Event');
  const scaledUp = events.filter(({ reason }) => reason === 'ScaledUp').length;
  printTable(
    `${size} Autoscalers made at once, ${MODES.run}`,
    ['Made after, s', 'Woken after, s', 'Then quiet after, s', 'Writes in that time', 'Events lost', 'Other Events'],
    [
      [
        madeSeconds,
        secondsSince(startMs, wokenMs),
        secondsSince(wokenMs, quietMs),
        late,
        size - scaledUp,
        events.length - scaledUp,
      ],
    ],
  );
  printTable(
    'For each policy',
    ['Writes of the count', 'Of status', 'Of Events', 'Processor time, ms'],
    [[...writes, cpuMs / size]],
  );
  return names;
}

async function restart(rig: Rig, tideline: Tideline, fleet: Fleet, names: string[]): Promise<void> {
  const growing = names.toSorted().filter((_name, index) => (index + 1) % Math.floor(names.length / GROWING) === 0);
  const rows: number[][] = [];
  for (let round = 1; round <= RESTARTS; round++) {
    await tideline.stop();
    const scaled = Promise.all(growing.map((name) => fleet.seen(name, round + 1)));
    await Promise.all(growing.map((name) => rig.redis.client.rpush(fleet.key(name), 'message')));
    const [writesBefore, startMs] = [await apiWrites(rig.cluster), performance.now()];
    await tideline.observer.start();
    const readySeconds = secondsSince(startMs);
    const scaledSeconds = secondsSince(startMs, Math.max(...(await scaled)));
    const demand = names.length + round * growing.length;
    const adopted = async (): Promise<boolean> =>
      (await serviceTotal(tideline.observer, /^tideline_policy_desired/)) >= demand;
    await eventually(adopted, { intervalMs: 1000, timeoutMs: 300_000 });
    const [adoptedSeconds, cpu] = [secondsSince(startMs), cpuSeconds(pidsOf(tideline))];
    await sleep(1000);
    await untilQuiet(rig);
    rows.push([readySeconds, scaledSeconds, adoptedSeconds, cpu, (await apiWrites(rig.cluster)) - writesBefore]);
  }
  const reasons = new Set((await fleet.namespace.list<{ reason: string }>('v1/Event')).map(({ reason }) => reason));
  console.error(`reasons of Events: ${[...reasons].join(', ')}`);
  printTable(
    `A restart, during which ${growing.length} of them get more work`,
    ['Ready after, s', 'Those have grown after, s', 'All are adopted after, s', 'Processor time, s', 'Writes'],
    rows,
  );
}

/** What it takes to begin serving a fleet: when it is new, and after a restart. */
export async function benchAdoption({ fleet: size }: Settings): Promise<void> {
  await withRig((rig) =>
    withTideline(rig, 'run', async (tideline) => {
      const fleet = await openFleet(rig);
      await restart(rig, tideline, fleet, await create(rig, tideline, fleet, size));
      fleet.stop();
    }),
  );
}
