import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../stack/index.ts';
import { startBudgetLoad } from './budget-load.ts';
import { createDice, type Dice } from './dice.ts';
import { faultsOf, injectFaults } from './faults.ts';
import { startInstallation } from './installation.ts';
import { startJobLoad } from './job-load.ts';
import type { Load, Violate } from './load.ts';
import { startNodeLoad } from './node-load.ts';
import { startReplicaLoad } from './replica-load.ts';
import { SLOW_SERVERS, startTenantLoad, type TenantLoad } from './tenant-load.ts';
import { startWorkerLoad } from './worker-load.ts';

export interface FaultRunOptions {
  seed: number;
  faults: number;
  /** A tenth of them are JobScalers, a tenth Workers and a twentieth NodeScalers. The slow tenant's and a budget's come on top. */
  policies: number;
  say(line: string): void;
}

export interface FaultRun {
  faults: Map<string, number>;
  /** How many changes of each sort were checked. */
  checked: Map<string, number>;
  violations: string[];
  /** What had not converged three minutes after the last fault. */
  unsettled: string[];
  convergedAfterMs: number;
  /** The end of each service's log. */
  logs: Map<string, string>;
}

async function keepStirring(load: Load, dice: Dice, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await load.stir(dice);
    await sleep(load.everyMs);
  }
}

async function converge(loads: Load[]): Promise<string[]> {
  const unsettled = async (): Promise<string[]> =>
    (await Promise.all(loads.map(async (load) => load.unsettled()))).flat();
  const wait = { timeoutMs: 180_000, intervalMs: 250 };
  return eventually(async () => (await unsettled()).length === 0, wait).then(() => [], unsettled);
}

/** The other namespaces must converge while all of the tenant's servers are slow, and the tenant once they are not. */
async function convergeBeside(slow: TenantLoad, others: Load[], dice: Dice): Promise<string[]> {
  for (const server of SLOW_SERVERS) slow.tenant.active.add(server);
  for (const load of [slow, ...others]) await load.stir(dice);
  const unsettled = await converge(others);
  slow.tenant.active.clear();
  return [...unsettled, ...(await converge([slow]))];
}

export async function runFaults({ seed, policies, say, ...options }: FaultRunOptions): Promise<FaultRun> {
  const dice = (stream: string): Dice => createDice(seed, stream);
  const violations: string[] = [];
  const violate: Violate = (what) => {
    violations.push(what);
    say(`violation: ${what}`);
  };
  const installation = await startInstallation();
  const loads: Load[] = [];
  const kept = <Kind extends Load>(load: Kind): Kind => (loads.push(load), load);
  try {
    const [tenth, twentieth] = [Math.ceil(policies / 10), Math.ceil(policies / 20)];
    const autoscalers = policies - 2 * tenth - twentieth;
    kept(await startReplicaLoad(installation, autoscalers, violate, dice('policies')));
    kept(await startJobLoad(installation, tenth, violate));
    kept(await startWorkerLoad(installation, tenth, violate));
    kept(await startNodeLoad(installation, twentieth, violate));
    kept(await startBudgetLoad(installation, violate));
    const others = [...loads];
    const slow = kept(await startTenantLoad(installation, policies / 200, violate));

    const calm = new AbortController();
    const striking = injectFaults(faultsOf(installation, slow.tenant, loads), dice('faults'), options.faults, say);
    const [faults] = await Promise.all([
      striking.finally(() => calm.abort()),
      ...loads.map((load) => keepStirring(load, dice(load.unit), calm.signal)),
    ]);

    const calmAtMs = Date.now();
    const unsettled = await convergeBeside(slow, others, dice('last'));
    const convergedAfterMs = Date.now() - calmAtMs;
    const checked = new Map(loads.map((load) => [load.unit, load.changes()]));
    const logs = new Map([...installation.services].map(([name, service]) => [name, service.log()]));
    return { faults, checked, violations, unsettled, convergedAfterMs, logs };
  } finally {
    await Promise.allSettled(loads.map(async (load) => load.stop()));
    await installation.stop();
  }
}
