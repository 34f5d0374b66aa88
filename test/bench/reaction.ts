import { setTimeout as sleep } from 'node:timers/promises';
import { externalHpa, hpaController, startExternalMetrics } from '../hpa/index.ts';
import { eventually } from '../stack/index.ts';
import { writeChart } from './chart.ts';
import { openFleet, type Rig } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import { startProbe } from './probe.ts';
import type { Settings } from './settings.ts';
import { printTable, spreadOf, type Spread } from './statistics.ts';

const SYNC_MS = 15_000;
const HPAS = 30;

/** The real controller at its default period, reading the same Redis. Pushes fall evenly over its period. */
async function timeHpa(rig: Rig): Promise<Spread> {
  const fleet = await openFleet(rig);
  const read = new Map<string, number>();
  const metrics = await startExternalMetrics(rig.cluster, (name) => {
    read.set(name, performance.now());
    return rig.redis.client.llen(fleet.key(name));
  });
  const names = await fleet.add(HPAS, { load: 1, signal: null });
  for (const name of names) await fleet.namespace.apply(externalHpa(name, { averageValue: 1 }));
  await eventually(() => read.size === HPAS);

  const samples = await Promise.all(
    names.map(async (name, index) => {
      await sleep((read.get(name)! + (1 + (index + 0.5) / HPAS) * SYNC_MS - performance.now()) % SYNC_MS);
      const [seen, startMs] = [fleet.seen(name, 4), performance.now()];
      await rig.redis.client.rpush(fleet.key(name), 'a', 'b', 'c');
      return (await seen) - startMs;
    }),
  );
  fleet.stop();
  await metrics.stop();
  return spreadOf(samples);
}

export async function benchReaction({ rounds, chart }: Settings): Promise<void> {
  const hpa = await withRig(timeHpa, { controllerManager: hpaController() });
  const rows: (string | number)[][] = [];
  const bars: [string, Spread][] = [];
  await withRig(async (rig) => {
    const probe = await startProbe(rig);
    for (const mode of ['run', 'separate'] as const) {
      const { bare, fromZero, fromN } = await withTideline(rig, mode, () => probe.measure(rounds));
      const row = (name: string, { median, p99 }: Spread): (string | number)[] => [
        name,
        median,
        p99,
        median / bare.median,
        p99 / bare.p99,
        p99 / bare.median,
        hpa.median / median,
      ];
      rows.push(
        [`Bare write, beside ${MODES[mode]}`, bare.median, bare.p99, '', '', '', ''],
        row('from zero', fromZero),
        row('from N', fromN),
      );
      if (mode === 'run') bars.push(['Bare write to /scale', bare]);
      bars.push([MODES[mode].replaceAll('`', ''), fromZero]);
    }
    probe.stop();
  });
  const head = [
    '',
    'Median, ms',
    'p99, ms',
    'Median ÷ bare',
    'p99 ÷ bare p99',
    'p99 ÷ bare median',
    'Times sooner than the HPA',
  ];
  printTable(`Push to watch event, ${rounds} rounds`, head, [
    ...rows,
    ['The real HPA', hpa.median, hpa.p99, '', '', '', ''],
  ]);
  if (chart) writeChart(chart, [...bars, ['Kubernetes HPA', hpa]]);
}
