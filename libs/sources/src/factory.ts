import type { SourceName, SourceSettings } from '@tideline/api/sources';
import type { Kube } from '@tideline/kube';
import type { Logger } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';
import type { AddressGuard } from './address-guard.ts';
import type { ConnectionPool } from './connection-pool.ts';
import type { PushedValues } from './pushed-values.ts';
import type { Requester, Source } from './source.ts';

/** What only the operator may grant. */
export interface OperatorOptions {
  /** Namespaces whose policies may use the observer's own cloud identity. */
  cloudIdentityNamespaces: readonly string[];
  /** Where cloud identities may go besides the clouds' own endpoints. */
  cloudEndpoints: readonly string[];
  env: Readonly<Record<string, string | undefined>>;
}

export interface SourceContext {
  /** Equal reads in a namespace are shared, so `policy` and `signal` are exact only with the `perPolicy` trait. */
  requester: Requester;
  /** How long one read may take. The hub enforces it; a source may also pass it on to its server. */
  timeoutMs: number;
  clock: Clock;
  /** Scrubbed of the source's secrets. It is made on demand, as few sources log and there may be thousands. */
  logger(): Logger;
  kube: Kube | undefined;
  operator: OperatorOptions;
  pool: ConnectionPool;
  guard: AddressGuard;
  pushed: PushedValues;
  /** Names a secret that the source obtained itself, such as an access token, so that it is scrubbed too. */
  conceal(secret: string): void;
}

/** Does no I/O: a source connects at its first read. It throws a SourceError for settings that cannot work. */
export type SourceFactory<Name extends SourceName> = (settings: SourceSettings<Name>, context: SourceContext) => Source;

/** Each source's module is imported when a policy first uses it. */
export type SourceLoaders<Names extends SourceName = SourceName> = {
  [Name in Names]: () => Promise<SourceFactory<Name>>;
};
