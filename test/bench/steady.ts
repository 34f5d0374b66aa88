import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, startService, type Service, type Tideline } from '../stack/index.ts';
import { openFleet, untilQuiet, type Rig } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import { startProbe } from './probe.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { apiWrites, cpuSeconds, pidsOf, redisConnections, residentMiB, serviceTotal } from './usage.ts';

const LOAD = 3;
const HEAD = ['Cores', 'MiB', 'Decider MiB', 'API writes', 'Redis connections'];

/** What the services use while nothing changes. The memory is the highest reading of that time. */
async function atRest(rig: Rig, tideline: Tideline, seconds: number): Promise<(string | number)[]> {
  await untilQuiet(rig);
  const pids = pidsOf(tideline);
  const [writesBefore, cpuBefore, startMs] = [await apiWrites(rig.cluster), cpuSeconds(pids), performance.now()];
  let [memory, decider] = [0, 0];
  for (let second = 0; second < seconds; second++) {
    await sleep(1000);
    memory = Math.max(memory, residentMiB(pids));
    decider = Math.max(decider, residentMiB([tideline.decider.process.pid]));
  }
  const cores = (cpuSeconds(pids) - cpuBefore) / ((performance.now() - startMs) / 1000);
  return [
    cores,
    memory,
    pids.length > 1 ? decider : '',
    (await apiWrites(rig.cluster)) - writesBefore,
    await redisConnections(rig.redis),
  ];
}

async function secondsToServe(tideline: Tideline, policies: number): Promise<number> {
  const startMs = performance.now();
  await tideline.restart();
  const evaluated = async (): Promise<boolean> =>
    (await serviceTotal(tideline.observer, /^tideline_policy_desired/)) >= LOAD * policies;
  await eventually(evaluated, { intervalMs: 500, timeoutMs: 300_000 });
  return (performance.now() - startMs) / 1000;
}

async function printShares({ cluster }: Rig, tideline: Tideline, policies: number): Promise<void> {
  const args = ['--decider', tideline.decider.address, '--actuator', tideline.actuator.address];
  const second = await startService('observer', { cluster, args });
  const share = (observer: Service): Promise<number> => serviceTotal(observer, /^tideline_policy_ready/);
  const shares = await eventually(
    async () => {
      const both = await Promise.all([share(tideline.observer), share(second)]);
      if (both[0] + both[1] !== policies || both[1] === 0) throw new Error(`the observers hold ${both.join(' and ')}`);
      return both;
    },
    { intervalMs: 1000 },
  );
  await second.stop();
  printTable('Two observers', ['First', 'Second'], [shares]);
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
    const policies = (await rig.cluster.list('Autoscaler')).length;
    await withTideline(rig, 'run', (tideline) => printShares(rig, tideline, policies));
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
