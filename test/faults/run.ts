import { setTimeout as sleep } from 'node:timers/promises';
import { ObserverService } from '@tideline/contracts/observer';
import { createClient } from '@tideline/rpc';
import { eventually } from '../stack/index.ts';
import { createDice, type Dice } from './dice.ts';
import { injectFaults } from './faults.ts';
import { startInstallation, type Installation } from './installation.ts';
import { startJobLoad } from './job-load.ts';
import type { Load } from './load.ts';
import { startReplicaLoad, type ReplicaLoad } from './replica-load.ts';

export interface FaultRunOptions {
  seed: number;
  faults: number;
  /** A tenth of them are JobScalers. */
  policies: number;
  /** Also time how soon an observer's policies are served again after it stops. */
  timeTakeovers: boolean;
  say(line: string): void;
}

export interface FaultRun {
  faults: Map<string, number>;
  replicaChanges: number;
  jobs: number;
  violations: string[];
  /** What had not converged two minutes after the last fault. */
  unsettled: string[];
  convergedAfterMs: number;
  takeoverMs?: { stop: number; kill: number };
}

async function keepStirring(load: Load, dice: Dice, everyMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await load.stir(dice);
    await sleep(everyMs);
  }
}

async function converge(loads: Load[]): Promise<string[]> {
  const unsettled = (): string[] => loads.flatMap((load) => load.unsettled());
  await eventually(() => unsettled().length === 0, { timeoutMs: 120_000 }).catch(() => undefined);
  return unsettled();
}

/** From the signal to an observer until the last of its workloads has been scaled for demand that came right after. */
async function timeTakeover(
  { services }: Installation,
  load: ReplicaLoad,
  how: 'stop' | 'kill',
  policies: number,
): Promise<number> {
  const victim = services.get('observer-1')!;
  const client = createClient(ObserverService, { address: victim.address });
  const names = await eventually(async () => {
    const listed = (await client.listPolicies({ kind: 'Autoscaler' })).policies;
    const own = listed.filter(({ observer, latest }) => observer === 'observer-1' && latest);
    if (listed.length < policies || own.length === 0 || own.length === policies)
      throw new Error('the observers have not divided the policies');
    return own.map(({ policy }) => policy!.name);
  });
  client.close();
  await sleep(3000);
  const startedAtMs = Date.now();
  await victim[how]();
  const servedAtMs = await load.nudge(names);
  await victim.start();
  return servedAtMs - startedAtMs;
}

export async function runFaults(options: FaultRunOptions): Promise<FaultRun> {
  const dice = (stream: string): Dice => createDice(options.seed, stream);
  const installation = await startInstallation();
  const { cluster, redis } = installation;
  const loads: Load[] = [];
  try {
    const namespace = await cluster.newNamespace();
    const jobScalers = Math.ceil(options.policies / 10);
    const autoscalers = options.policies - jobScalers;
    const replicas = await startReplicaLoad(namespace, redis, dice('policies'), autoscalers);
    const jobs = await startJobLoad(namespace, redis, jobScalers);
    loads.push(replicas, jobs);

    const calm = new AbortController();
    const stirring = [
      keepStirring(replicas, dice('replicas'), 100, calm.signal),
      keepStirring(jobs, dice('jobs'), 250, calm.signal),
    ];
    const faults = await injectFaults(installation, dice('faults'), options.faults, options.say).finally(() =>
      calm.abort(),
    );
    await Promise.all(stirring);

    const calmAtMs = Date.now();
    const unsettled = await converge(loads);
    const convergedAfterMs = Date.now() - calmAtMs;
    const time = (how: 'stop' | 'kill'): Promise<number> => timeTakeover(installation, replicas, how, autoscalers);
    const takeoverMs = options.timeTakeovers ? { stop: await time('stop'), kill: await time('kill') } : undefined;
    const violations = loads.flatMap((load) => load.violations);
    return {
      faults,
      replicaChanges: replicas.changes(),
      jobs: jobs.changes(),
      violations,
      unsettled,
      convergedAfterMs,
      takeoverMs,
    };
  } finally {
    for (const load of loads) load.stop();
    await installation.stop();
  }
}
