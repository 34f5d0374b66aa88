import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, startService, type Service, type Tideline } from '../stack/index.ts';
import { openFleet, untilQuiet, type Rig } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import { startProbe } from './probe.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { apiWrites, cpuSeconds, pidsOf, redisConnections, residentMiB, serviceTotal } from './usage.ts';

const LOAD = 3;
// Well within a namespace's share of reads.
const PER_NAMESPACE = 5000;
const HEAD = ['Cores', 'MiB', 'Decider MiB', 'API writes', 'Redis connections'];

interface Use {
  cores: number;
  /** The highest reading. */
  memory: number;
}

async function useOver(seconds: number, pids: number[]): Promise<Use> {
  const [cpuBefore, startMs] = [cpuSeconds(pids), performance.now()];
  let memory = 0;
  for (let second = 0; second < seconds; second++) {
    await sleep(1000);
    memory = Math.max(memory, residentMiB(pids));
  }
  return { cores: (cpuSeconds(pids) - cpuBefore) / ((performance.now() - startMs) / 1000), memory };
}

/** What the services use while nothing changes. */
async function atRest(rig: Rig, tideline: Tideline, seconds: number): Promise<(string | number)[]> {
  await untilQuiet(rig);
  const [pids, writesBefore] = [pidsOf(tideline), await apiWrites(rig.cluster)];
  const [all, decider] = await Promise.all([useOver(seconds, pids), useOver(seconds, [tideline.decider.process.pid])]);
  return [
    all.cores,
    all.memory,
    pids.length > 1 ? decider.memory : '',
    (await apiWrites(rig.cluster)) - writesBefore,
    await redisConnections(rig.redis),
  ];
}

async function untilEvaluated(observers: Service[], policies: number): Promise<number[]> {
  return eventually(
    async () => {
      const replicas = await Promise.all(observers.map((one) => serviceTotal(one, /^tideline_policy_desired/)));
      const shares = replicas.map((count) => count / LOAD);
      const settled = shares.reduce((a, b) => a + b) === policies && (policies === 0 || !shares.includes(0));
      if (!settled) throw new Error(`the observers have evaluated ${shares.join(', ')} of ${policies}`);
      return shares;
    },
    { intervalMs: 3000, timeoutMs: 600_000 },
  );
}

async function secondsToServe(tideline: Tideline, policies: number): Promise<number> {
  const startMs = performance.now();
  await tideline.restart();
  const evaluated = async (): Promise<boolean> =>
    (await serviceTotal(tideline.observer, /^tideline_policy_desired/)) >= LOAD * policies;
  await eventually(evaluated, { intervalMs: 500, timeoutMs: 300_000 });
  return (performance.now() - startMs) / 1000;
}

/** Steady, active Autoscalers on one Redis, added while the services run. */
export async function benchFleet({ rounds, seconds, fleet: largest }: Settings): Promise<void> {
  await withRig(async (rig) => {
    const rows: (string | number)[][] = [];
    const [probe, fleet] = [await startProbe(rig), await openFleet(rig)];
    await withTideline(rig, 'separate', async (tideline) => {
      let size = 0;
      for (const next of [0, largest / 10, largest]) {
        await fleet.add(next - size, { load: LOAD });
        size = next;
        const rest = await atRest(rig, tideline, seconds);
        const { bare, fromZero } = await probe.measure(Math.ceil(rounds / 2));
        rows.push([
          size,
          ...rest,
          fromZero.median,
          fromZero.median / bare.median,
          await secondsToServe(tideline, size),
        ]);
      }
    });
    printTable(
      `A steady fleet, ${MODES.separate}, over ${seconds} s`,
      ['Autoscalers', ...HEAD, 'Reaction, ms', '÷ bare write', 'Restart, s'],
      rows,
    );
    for (const open of [probe, fleet]) open.stop();
  });
}

/** A small installation, and what Deployments and pods that no policy concerns add to it. */
export async function benchSmall({ seconds, fleet: bystanders }: Settings): Promise<void> {
  await withRig((rig) =>
    withTideline(rig, 'run', async (tideline) => {
      const fleet = await openFleet(rig);
      await fleet.add(200, { load: LOAD });
      const alone = await atRest(rig, tideline, seconds);
      for (const name of await fleet.add(bystanders, { signal: null })) {
        await fleet.namespace.create({
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { name },
          spec: { containers: [{ name: 'main', image: 'other' }] },
        });
      }
      const crowded = await atRest(rig, tideline, seconds);
      fleet.stop();
      printTable(
        `${MODES.run}, over ${seconds} s`,
        ['', ...HEAD],
        [
          ['200 Autoscalers', ...alone],
          [`and ${bystanders} other Deployments and pods`, ...crowded],
        ],
      );
    }),
  );
}

/** A large fleet in one process, first left alone and then with its metrics scraped once in each `seconds`. */
export async function benchLarge({ seconds, fleet: size }: Settings): Promise<void> {
  await withRig((rig) =>
    withTideline(rig, 'run', async (tideline) => {
      const fleet = await openFleet(rig);
      fleet.stop();
      await fleet.add(size, { load: LOAD });
      const alone = await atRest(rig, tideline, seconds);
      const [{ cores, memory }] = await Promise.all([useOver(seconds, pidsOf(tideline)), tideline.observer.metrics()]);
      printTable(
        `${size} Autoscalers in ${MODES.run}, over ${seconds} s`,
        ['', ...HEAD],
        [
          ['Left alone', ...alone],
          ['With a scrape', cores, memory],
        ],
      );
    }),
  );
}

/** What each observer uses, as the fleet grows under one and is then divided between three. */
export async function benchShards({ seconds, fleet: largest }: Settings): Promise<void> {
  await withRig(async (rig) => {
    const { cluster } = rig;
    const [decider, actuator] = await Promise.all([startService('decider'), startService('actuator', { cluster })]);
    const args = ['--decider', decider.address, '--actuator', actuator.address];
    const rows: number[][] = [];
    let size = 0;

    async function grow(to: number): Promise<void> {
      while (size < to) {
        const [fleet, count] = [await openFleet(rig), Math.min(PER_NAMESPACE, to - size)];
        fleet.stop();
        await fleet.add(count, { load: LOAD });
        size += count;
      }
    }

    async function measure(count: number): Promise<void> {
      const observers = await Promise.all(
        Array.from({ length: count }, () => startService('observer', { cluster, args })),
      );
      const shares = await untilEvaluated(observers, size);
      await untilQuiet(rig);
      const uses = await Promise.all([...observers, actuator].map(({ process }) => useOver(seconds, [process.pid])));
      const [busiest, { memory: actuatorMiB }] = [uses.slice(0, -1), uses.at(-1)!];
      const most = (field: keyof Use): number => Math.max(...busiest.map((use) => use[field]));
      rows.push([size, count, Math.max(...shares), most('cores'), most('memory'), actuatorMiB]);
      await Promise.all(observers.map((observer) => observer.stop()));
    }

    for (const next of [0, Math.round(largest / 3), largest]) {
      await grow(next);
      await measure(1);
    }
    await measure(3);
    await Promise.all([decider.stop(), actuator.stop()]);
    const head = ['Autoscalers', 'Observers', 'Largest share', 'Cores', 'MiB', 'Actuator MiB'];
    printTable(`The most that any observer uses, over ${seconds} s`, head, rows);
  });
}
