import type { Plain } from '@tideline/contracts';
import type { NodeTemplate } from '@tideline/contracts/nodes';
import type { Instance, RawNode } from '@tideline/workloads/nodes';
import type { CallOptions, KubeClient } from '@tideline/kube';
import type { Environment, Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';

export interface ProviderContext {
  /** The cluster that the nodes join. */
  kube: KubeClient;
  clock: Clock;
  telemetry: Telemetry;
}

/** The context, and `ProviderOptions` with their defaults. */
export interface ProviderSetup extends ProviderContext {
  tlsRoot: string;
  env: Environment;
  withTemplate: boolean;
}

/** A pool as its provider sees it. */
export interface PoolReading {
  /** The size that it is set to, which includes machines still to come. */
  size: number;
  min?: number | undefined;
  max?: number | undefined;
  /** Without those that are being deleted. */
  instances: Instance[];
  /** The provider's own description of a new node, where it has one. */
  template?: Plain<NodeTemplate> | undefined;
  /** Why the provider would not act on a new size for now, such as `Cluster prod is paused`. */
  paused?: string | undefined;
  /** Why requested machines are not being made, when the provider says so of the pool and not of one machine. */
  failure?: string | undefined;
  /** Why single machines cannot be removed. All of them can, in one call that takes the size to zero. */
  indivisible?: string | undefined;
}

export interface Removal {
  /** The size that was read. */
  from: number;
  machines: { instance: Instance; node: RawNode | undefined }[];
  /** Requests to withdraw that have no machine yet. */
  unfilled: number;
  /** The cluster's Nodes that match none of the pool's machines. */
  strangers: RawNode[];
  /** The ids of instances that are still listed, although their deletion has been agreed. */
  removed: Set<string>;
  /** Called as soon as the provider has agreed to delete the machines, since the rest of the removal may still fail. */
  onDeleted: () => Promise<void>;
}

/** Adds and removes one pool's machines. It connects on first use. `call` carries the trace and the fence. */
export interface NodeProvider {
  /** Whether a deleted machine may be listed as running for a while, so that its Node has to be marked. */
  readonly listsDeleted: boolean;
  read(call?: CallOptions): Promise<PoolReading>;
  grow(from: number, to: number, call: CallOptions): Promise<void>;
  /** Deletes the machines, which are drained, and lowers the size to match. */
  remove(removal: Removal, call: CallOptions): Promise<void>;
  /** Undoes whatever an interrupted `remove` left on the machines. */
  spare(instances: Instance[], call: CallOptions): Promise<void>;
  close(): void;
}

/** `ProviderSilent` means that the call may still take effect, and `Stale` that the pool changed under it. */
export type ProviderErrorCode = 'ProviderRefused' | 'ProviderSilent' | 'Stale';

export class ProviderError extends Error {
  readonly code: ProviderErrorCode;

  constructor(code: ProviderErrorCode, message: string) {
    super(message);
    this.name = 'ProviderError';
    this.code = code;
  }
}
