import { relative } from 'node:path';
import { eventually, repoPath, startService, type Service } from '../stack/index.ts';
import { openFleet, type Rig } from './fleet.ts';
import { withRig } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable, quantile } from './statistics.ts';
import { cpuSeconds, FOOTPRINT_ENV, footprintOf, residentMiB, serviceTotal } from './usage.ts';

const POLICIES = 10;
const FIGURES = ['Processor time, s', 'Files loaded', 'Code loaded, MiB', 'Heap, MiB', 'Memory, MiB'];

/** Starts an observer, and gives its figures once it has decided for every policy. */
async function startOnce({ cluster, checkout }: Rig, peers: string[]): Promise<number[]> {
  const observer = await startService('observer', { cluster, checkout, args: peers, env: FOOTPRINT_ENV });
  try {
    await eventually(async () => (await serviceTotal(observer, /^tideline_policy_desired\{/)) >= POLICIES);
    const pids = [observer.process.pid];
    const [cpu, memory] = [cpuSeconds(pids), residentMiB(pids)];
    const { files, codeMiB, heapMiB } = await footprintOf(observer);
    return [cpu, files, codeMiB, heapMiB, memory];
  } finally {
    await observer.stop();
  }
}

async function prepare(rig: Rig): Promise<{ start(): Promise<number[]>; peers: Service[] }> {
  const fleet = await openFleet(rig);
  await fleet.add(POLICIES, { load: 1 });
  fleet.stop();
  const [decider, actuator] = await Promise.all([startService('decider', rig), startService('actuator', rig)]);
  const flags = ['--decider', decider.address, '--actuator', actuator.address];
  return { start: () => startOnce(rig, flags), peers: [decider, actuator] };
}

/** What it costs to start an observer that reads only Redis, in this build and in another. */
export async function benchStartup({ against: checkout = '', rounds }: Settings): Promise<void> {
  const starts = Math.ceil(rounds / 20);
  async function compare(rigs: Rig[]): Promise<void> {
    const builds = (await Promise.all(rigs.map(prepare))).map((build) => ({ ...build, samples: [] as number[][] }));
    // The first start fills the compile cache, and is left out.
    for (let round = 0; round <= starts; round++)
      for (const build of round % 2 ? builds : builds.toReversed()) build.samples.push(await build.start());
    const rows = FIGURES.map((name, column) => {
      const [ours = NaN, theirs = NaN] = builds.map(({ samples }) =>
        quantile(
          samples.slice(1).map((sample) => sample[column]!),
          0.5,
        ),
      );
      return [name, ours, theirs, ours / theirs];
    });
    const title = `An observer's start with ${POLICIES} Autoscalers on Redis, median of ${starts}`;
    printTable(title, ['', 'This build', 'The other', 'Ratio'], rows);
    await Promise.all(builds.flatMap(({ peers }) => peers.map((peer) => peer.stop())));
  }
  const crds = [relative(repoPath(), `${checkout}/deploy/crds`)];
  await withRig((rig) => withRig((other) => compare([rig, { ...other, checkout }]), { crds }));
}
