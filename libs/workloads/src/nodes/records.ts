import type { QuotaRecord, RefusalRecord } from './admission.ts';
import type { BudgetRecord, TaskPolicyRecord } from './disruption.ts';
import type { NodeRecord } from './node-record.ts';
import type { OwnerRecord } from './owner-record.ts';
import type { PodRecord } from './pod-record.ts';
import type { Storage } from './volumes.ts';

/** The projections of a whole cluster. */
export interface ClusterRecords {
  pods: PodRecord[];
  nodes: NodeRecord[];
  /** Workloads, and the custom resources of the kinds that the pool lists. */
  owners: OwnerRecord[];
  quotas?: QuotaRecord[];
  refusals?: RefusalRecord[];
  storage?: Storage;
  /** These two are watched only for a pool that consolidates. */
  budgets?: BudgetRecord[];
  taskPolicies?: TaskPolicyRecord[];
}
