import type { Clocks } from '@tideline/controller';
import type { Kube } from '@tideline/kube';
import type { SourceHub } from '@tideline/sources';
import type { Telemetry } from '@tideline/telemetry';
import type { Budgets } from './budget/budgets.ts';
import type { Routing } from './gateway/index.ts';
import type { Shard } from './shard.ts';
import type { OpenWatch } from './watches.ts';

/** What a kind's watches are built from. */
export interface ObserverContext extends Clocks {
  kube: Kube;
  openWatch: OpenWatch;
  shard: Shard;
  sources: SourceHub;
  budgets: Budgets;
  routing: Routing;
  telemetry: Telemetry;
  /** The only namespace to watch, or all when absent. */
  namespace: string | undefined;
}
