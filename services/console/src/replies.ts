// What the server sends and the page reads. It is private to the two: other programs use the gRPC API.
import type { Plain } from '@tideline/contracts';
import type { Period, PolicySavings, Sample, Usage } from '@tideline/contracts/recorder';
import type { DecisionRecord, PipelineView, PolicyView, ShadowComparison } from '@tideline/contracts/views';

export type PolicyState =
  'failing' | 'paused' | 'pending' | 'dryRun' | 'scaling' | 'limited' | 'held' | 'idle' | 'steady';

/** One line of the list. */
export interface Row {
  /** What its counts count. */
  unit: string;
  kind: string;
  namespace: string;
  name: string;
  target: string;
  state: PolicyState;
  /** The sentence that best accounts for the state. */
  note: string;
  /** Which of the latest decision's reasons gave it its count. */
  settlingStep?: number | undefined;
  ready?: number | undefined;
  wanted?: number | undefined;
  shadow?: Plain<ShadowComparison> | undefined;
  pipeline?: Plain<PipelineView> | undefined;
  /** The sources of its signals. */
  sources: string[];
  /** What its signal on the gateway reads. */
  requests?: number | undefined;
}

export interface Listing {
  rows: Row[];
  unreachableObservers: string[];
  /** Set when there are more policies than one listing holds. */
  truncated: boolean;
  /** The longer the list, the less often it is worth asking for. */
  refreshMs: number;
}

export interface Detail {
  row: Row;
  view: Plain<PolicyView>;
  history: Plain<DecisionRecord>[];
  /** By the server's clock, since the viewer's may be wrong. */
  readAtMs: number;
  jaegerUrl?: string | undefined;
}

/** A policy's recorded past. */
export interface Past extends Plain<Period> {
  samples: Plain<Sample>[];
  gaps: Plain<Period>[];
  /** Newest first. */
  decisions: Plain<DecisionRecord>[];
  moreDecisions: boolean;
  /** The policy at the moment that was asked for, if anything is recorded until then. */
  moment?: (Detail & { unrecordedSinceAtMs: number | undefined }) | undefined;
  refreshMs: number;
}

export interface Account {
  used: Plain<Usage>;
  baseline: Plain<Usage>;
}

export interface Savings {
  total: Account;
  namespaces: (Account & { namespace: string })[];
  /** Those that saved the most, of `policyCount`. */
  policies: Plain<PolicySavings>[];
  policyCount: number;
}

export interface Refusal {
  /** A gRPC status name, such as Unauthenticated. */
  code: string;
  message: string;
}
