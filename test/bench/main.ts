// npm run bench -- [SCENARIO...] [--rounds N] [--seconds N] [--fleet N] [--churn-minutes N] [--churn-rate N]
//   [--chart FILE] [--against CHECKOUT]
import { cpus, loadavg } from 'node:os';
import { benchAdoption } from './adoption.ts';
import { benchBudget } from './budget.ts';
import { benchHotKey, benchWake } from './bursts.ts';
import { benchChurn } from './churn.ts';
import { benchCompare } from './compare.ts';
import { benchHistory } from './history.ts';
import { benchGateway } from './gateway.ts';
import { benchPolled } from './polled.ts';
import { benchReaction } from './reaction.ts';
import { COMPARISONS, readSettings, type Settings } from './settings.ts';
import { benchStartup } from './startup.ts';
import { benchFleet, benchLarge, benchShards, benchSmall } from './steady.ts';
import { benchTakeover } from './takeover.ts';
import { benchTenants } from './tenants.ts';

const SCENARIOS = new Map<string, (settings: Settings) => Promise<unknown>>([
  ['reaction', benchReaction],
  ['small', benchSmall],
  ['fleet', benchFleet],
  ['large', benchLarge],
  ['shards', benchShards],
  ['polled', benchPolled],
  ['wake', benchWake],
  ['adoption', benchAdoption],
  ['takeover', benchTakeover],
  ['hot-key', benchHotKey],
  ['tenants', benchTenants],
  ['gateway', benchGateway],
  ['compare', benchCompare],
  ['startup', benchStartup],
  ['history', benchHistory],
  ['churn', benchChurn],
  ['budget', benchBudget],
  ['nodes', () => import('./nodes.ts')],
]);

function parse(): Settings {
  try {
    const settings = readSettings(process.argv.slice(2));
    const unknown = settings.scenarios.find((name) => !SCENARIOS.has(name));
    if (unknown)
      throw new RangeError(`there is no scenario ${unknown}; choose from ${[...SCENARIOS.keys()].join(', ')}`);
    return settings;
  } catch (error) {
    console.error((error as Error).message);
    return process.exit(2);
  }
}

const settings = parse();
console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0]?.model}, load average ${loadavg()[0]}`);
for (const [name, run] of SCENARIOS) {
  if (settings.scenarios.length > 0 && !settings.scenarios.includes(name)) continue;
  if (COMPARISONS.includes(name) && !settings.against) continue;
  console.error(`running ${name}`);
  await run(settings);
}
process.exit(0);
