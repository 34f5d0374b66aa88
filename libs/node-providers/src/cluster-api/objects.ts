// The fields of Cluster API's objects that Tideline reads, in v1beta1 and v1beta2 alike.
import type { KubeObject } from '@tideline/kube';

export type PoolKind = 'MachineDeployment' | 'MachinePool';

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  /** Only in the conditions of v1beta1. */
  severity?: string;
  lastTransitionTime?: string;
}

interface Report {
  conditions?: Condition[];
  failureMessage?: string;
  failureReason?: string;
}

/** Each version has its own report at the top, and the other version's nested. */
export interface Status extends Report {
  phase?: string;
  deprecated?: { v1beta1?: Report };
  v1beta2?: Report;
}

export interface InfrastructureRef {
  kind: string;
  name: string;
  /** In v1beta1. */
  apiVersion?: string;
  /** In v1beta2. */
  apiGroup?: string;
}

export interface MachineTaint {
  key: string;
  value?: string;
  effect: string;
  propagation?: 'Always' | 'OnInitialization';
}

export interface Machine extends KubeObject {
  spec?: { providerID?: string };
  status?: Status & { nodeRef?: { name: string } };
}

/** A MachineDeployment or a MachinePool. */
export interface Pool extends KubeObject {
  spec?: {
    clusterName?: string;
    replicas?: number;
    providerIDList?: string[];
    template?: {
      metadata?: { labels?: Record<string, string> };
      spec?: { infrastructureRef?: InfrastructureRef; taints?: MachineTaint[] };
    };
  };
  status?: Status & { selector?: string; nodeRefs?: object[] };
}

export interface Cluster extends KubeObject {
  spec?: {
    paused?: boolean;
    topology?: {
      workers?: Partial<Record<'machineDeployments' | 'machinePools', { name: string; replicas?: number }[]>>;
    };
  };
}

/** An infrastructure provider's machine template, or its side of a MachinePool. */
export interface Infrastructure {
  status?: {
    capacity?: Record<string, string | number>;
    nodeInfo?: { architecture?: string; operatingSystem?: string };
  };
}

export const infrastructureOf = (pool: Pool): InfrastructureRef | undefined =>
  pool.spec?.template?.spec?.infrastructureRef;
