// A cluster as raw objects, taken through the projections and the summary to the decision.
import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';
import type { NodeAnswer, NodeState } from '@tideline/contracts/nodes';
import type { NodeScaler } from '@tideline/api/node-scaler';
import type { PolicyMetadata } from '@tideline/api/schema';
import { decideNodes } from '@tideline/scaling/nodes';
import * as kept from './index.ts';

type Raw = Record<string, unknown> & { metadata: PolicyMetadata; kind?: string };

/** An answer with its last reason, and the next deadline in seconds. */
type Outcome = Plain<NodeAnswer> & Partial<Plain<Reason>> & { next: number | undefined };

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';
const READY = [{ type: 'Ready', status: 'True' }];

export const meta = (name: string, more: object = {}): PolicyMetadata => ({
  ...{ name, namespace: 'shop', uid: name, resourceVersion: '1', generation: 1 },
  creationTimestamp: new Date(0).toISOString(),
  ...more,
});

export const scalerOf = (name: string, spec: object = {}): NodeScaler => ({
  ...{ apiVersion: '', kind: 'NodeScaler', metadata: meta(name) },
  spec: { provider: {}, ...spec },
});

interface WorkloadOptions {
  kind?: string;
  cpu?: number;
  /** Its pods' spec, metadata and status. */
  spec?: object;
  annotations?: object;
  status?: object;
  /** Laid over the workload's own spec and status. */
  own?: { spec?: object; status?: object };
}

export class TestCluster {
  nodes: Raw[] = [];
  pods: Raw[] = [];
  workloads: Raw[] = [];
  claims: Raw[] = [];
  volumes: Raw[] = [];
  csiNodes: Raw[] = [];
  budgets: Raw[] = [];
  policies: Raw[] = [];
  quotas: Raw[] = [];
  events: Raw[] = [];
  state: Plain<NodeState> | undefined;
  /** Nodes that are not the pool's. */
  outside = new Set<string>();

  /** Each node has ten cores. */
  node(name: string, labels: object = {}, taints: object[] = []): this {
    const status = { conditions: READY, allocatable: { cpu: 10, memory: '40Gi', pods: 110 } };
    this.nodes.push({ metadata: meta(name, { labels: { [HOST]: name, ...labels } }), spec: { taints }, status });
    return this;
  }

  /** One pod on each of `on`, where an empty name is a pod that is pending. */
  workload(name: string, on: string[], { kind = 'Deployment', cpu = 1, own, ...pod }: WorkloadOptions = {}): this {
    const labels = { app: name, 'pod-template-hash': 'abc' };
    const spec = { containers: [{ resources: { requests: { cpu } } }], ...pod.spec };
    const replicas = on.length;
    const status = { replicas, updatedReplicas: replicas, observedGeneration: 1, ...own?.status };
    const apiVersion = kind === 'Job' ? 'batch/v1' : 'apps/v1';
    this.workloads.push({
      apiVersion,
      kind,
      metadata: meta(name),
      spec: { replicas, template: { metadata: { labels }, spec }, ...own?.spec },
      status,
    });
    const owner = kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${name}-abc` } : { kind, name };
    for (const [index, nodeName] of on.entries()) {
      const ownerReferences = kind === 'Pod' ? [] : [{ apiVersion, ...owner, controller: true }];
      this.pods.push({
        metadata: meta(`${name}-${String(index)}`, {
          labels: { ...labels },
          annotations: { ...pod.annotations },
          ownerReferences,
        }),
        spec: { ...spec, nodeName: nodeName === '' ? undefined : nodeName },
        status: { ...(nodeName ? { phase: 'Running', conditions: READY } : { phase: 'Pending' }), ...pod.status },
      });
    }
    return this;
  }

  find = (list: 'nodes' | 'pods' | 'workloads' | 'claims' | 'volumes' | 'csiNodes', name: string): Raw | undefined =>
    this[list].find(({ metadata }) => metadata.name === name);

  records(): kept.ClusterRecords {
    const all = <T>(objects: Raw[], project: (raw: never) => T | undefined): T[] =>
      objects.flatMap((object) => project(object as never) ?? []);
    const one = <T>(list: 'claims' | 'volumes' | 'csiNodes', name: string, project: (raw: never) => T): T | undefined =>
      all(
        this[list].filter(({ metadata }) => metadata.name === name),
        project,
      )[0];
    const workloads = this.workloads.filter(({ kind }) => kind !== 'Pod');
    return {
      pods: all(this.pods, kept.projectPod),
      nodes: all(this.nodes, kept.projectNode),
      owners: all(workloads, (each) => kept.projectWorkload(each, each)),
      quotas: all(this.quotas, kept.projectQuota),
      refusals: all(this.events, kept.projectRefusal),
      budgets: all(this.budgets, kept.projectBudget),
      taskPolicies: all(this.policies, kept.projectTaskPolicy),
      storage: {
        claim: (_namespace, name) => one('claims', name, kept.projectClaim) ?? null,
        volume: (name) => one('volumes', name, kept.projectVolume),
        attachable: (name) => one('csiNodes', name, kept.projectCsiNode),
      },
    };
  }

  summary(spec: object, others: NodeScaler[] = [], nowMs = 0): kept.Summary {
    const ids = this.nodes.map(({ metadata }): string => metadata.name).filter((name) => !this.outside.has(name));
    const instances = ids.map((id) => ({ id, nodeName: id, providerId: undefined, joined: true, error: undefined }));
    const rivals = others.map((scaler) => ({ scaler, size: 0, instances: [] }));
    return kept.summarise(
      this.records(),
      { scaler: scalerOf('pool', spec), size: ids.length, instances },
      rivals,
      nowMs,
    );
  }

  /** Decides at a time in seconds, and keeps the state as if the action had worked. */
  decide(seconds: number, spec: object, seen: object = {}): Outcome {
    const { policy, observation } = this.summary(spec, [], seconds * 1000);
    const asked = {
      policy,
      observation: { ...observation, size: observation.nodes.length, stale: false, ...seen },
      state: this.state,
    };
    const { answer, reasons, askAgainAtMs } = decideNodes(asked, seconds * 1000);
    this.state = answer.state;
    return { ...answer, ...reasons.at(-1), next: askAgainAtMs && askAgainAtMs / 1000 };
  }
}
