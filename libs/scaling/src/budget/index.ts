export { BUDGET_WAITING, type Allowance, type Footprint } from './allowance.ts';
export { REPLICAS, type Amounts } from './amounts.ts';
export { afterCreating, afterScale, heldAt } from './in-flight.ts';
export { amendLedger, BUDGET_FULL, MAX_LEDGER_ENTRIES } from './ledger.ts';
export type { Holding, LedgerEntry, LedgerRequest } from './ledger.ts';
export { jobMember, replicaMember, workerMember, type Asked, type MemberKind, type Need } from './members.ts';
export { MAX_LISTED_MEMBERS, reportOf, type BudgetReport } from './report.ts';
export {
  allowanceFor,
  differenceOf,
  holdingOf,
  isOvercommitted,
  limitsResources,
  needBeyond,
  memberStateAfter,
} from './member-state.ts';
export {
  MINIMUM_PATIENCE_MS,
  NEW_MEMBER_STATE,
  type Instant,
  type MemberState,
  type Workload,
} from './member-state.ts';
export { standingOf, type BudgetPolicy, type Standing } from './standing.ts';
