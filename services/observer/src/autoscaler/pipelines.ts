// Stages may belong to different observers, so they learn of each other from the stored statuses, which all watch.
import { isDeepStrictEqual } from 'node:util';
import type { Autoscaler, AutoscalerSpec } from '@tideline/api/autoscaler';
import { AUTOSCALERS, POLICY_KINDS, WORKERS, type PolicyKind } from '@tideline/api/registry';
import type { PolicyObject, PolicyStatus } from '@tideline/api/schema';
import { hasSource, type Signal } from '@tideline/api/signal';
import { sourceTraits } from '@tideline/api/sources';
import type { ControlledKind, Enqueue } from '@tideline/controller';
import { objectKey } from '@tideline/kube';
import { placeOf, relativesOf, type Graph, type Place, type Stage } from '@tideline/scaling/pipelines';
import type { Cancel } from '@tideline/timing';
import { checkAbsence, readByName, type Absence } from '../absence.ts';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';
import { SignalSet } from '../signals.ts';

/** One Autoscaler's view of its pipeline. */
export interface PipelineWatch {
  /** Empty for a policy that is in none. */
  read(policy: Autoscaler): Place;
  close(): void;
}

export interface Pipelines {
  /** Gives it the kinds that can be stages, which exist only once it does. */
  attach(kinds: readonly ControlledKind[]): void;
  /** Tells of whatever concerns the policy's pipeline, or puts it in one. */
  onChange(policy: Autoscaler, enqueue: Enqueue): Cancel | undefined;
  /** Undefined for a policy that is in none. */
  follow(policy: Autoscaler, enqueue: Enqueue): PipelineWatch | undefined;
}

interface Found {
  kind: PolicyKind;
  policy: PolicyObject;
}

const ALONE: Place = {};
// A policy that exists, but has not become a stage by then, never will.
const BECOMES_STAGE_MS = 60_000;
const RELEVANT = new Set(['Active', 'Limited', 'Ready']);
// A Worker takes part through its Autoscaler, which has its name.
const STAGE_KINDS = POLICY_KINDS.filter((kind) => kind.namespaced && !kind.governs && kind !== WORKERS);

const specOf = (policy: PolicyObject | undefined): Partial<AutoscalerSpec> => policy?.spec ?? {};
const edgesOf = (policy: PolicyObject | undefined): string[] => specOf(policy).upstream?.map(({ name }) => name) ?? [];
const mainSignal = (policy: PolicyObject): Signal | undefined =>
  specOf(policy).signals?.find(({ role = 'Demand' }) => role === 'Demand');

function stageOf({ kind, policy }: Found): Stage {
  const { conditions = [] } = (policy.status ?? {}) as PolicyStatus;
  const [status, spec] = [policy.status as Record<string, number | undefined> | undefined, specOf(policy)];
  const minField = kind.bounds && 'min' in kind.bounds ? kind.bounds.min : '';
  return {
    name: policy.metadata.name,
    upstream: spec.upstream ?? [],
    replicas: status?.[kind.counts.current] ?? 0,
    minReplicas: spec.minReplicas ?? (spec as Record<string, number | undefined>)[minField] ?? 0,
    perReplica: mainSignal(policy)?.perReplica,
    isWorker: spec.targetRef?.kind === WORKERS.kind,
    conditions: conditions.flatMap(({ type, status: holds, reason, message }) =>
      RELEVANT.has(type) ? { type, status: holds, reason, message: type === 'Limited' ? message : '' } : [],
    ),
  };
}

/** Its work in progress sharpens a learned ratio. Equal reads are shared, so within one observer this costs none. */
function readableSignal({ kind, policy }: Found): Signal | undefined {
  const signal = kind === AUTOSCALERS ? mainSignal(policy) : undefined;
  if (signal?.perReplica === undefined || !hasSource(signal) || signal.cacheFor) return undefined;
  const { includesWorkInProgress, needsPods, metered, perPolicy } = sourceTraits(signal);
  return includesWorkInProgress && !needsPods && !metered && !perPolicy ? signal : undefined;
}

export function createPipelines(context: ObserverContext): Pipelines {
  const listeners = createKeyedListeners();
  const dependants = new Map<string, Set<string>>();
  let stores: { kind: PolicyKind; policies: ControlledKind['policies'] }[] = [];

  function find(namespace: string | undefined, name: string): Found | undefined {
    for (const { kind, policies } of stores) {
      const policy = policies.get({ namespace, name });
      if (policy) return { kind, policy };
    }
    return undefined;
  }

  function graphIn(namespace: string | undefined): Graph {
    return {
      stage(name) {
        const found = find(namespace, name);
        return found && stageOf(found);
      },
      downstream: (name) => dependants.get(objectKey({ namespace, name })) ?? [],
    };
  }

  function link(policy: PolicyObject, change: 'add' | 'delete'): void {
    for (const name of edgesOf(policy)) {
      const key = objectKey({ namespace: policy.metadata.namespace, name });
      const names = dependants.get(key) ?? new Set();
      names[change](policy.metadata.name);
      if (names.size > 0) dependants.set(key, names);
      else dependants.delete(key);
    }
  }

  function onChange(kind: PolicyKind, current: PolicyObject | undefined, previous: PolicyObject | undefined): void {
    const [now, before] = [current, previous].map(
      (policy) => policy && [stageOf({ kind, policy }), mainSignal(policy)],
    );
    const policy = current ?? previous;
    if (!policy || isDeepStrictEqual(now, before)) return;
    if (previous) link(previous, 'delete');
    if (current) link(current, 'add');
    const { namespace, name } = policy.metadata;
    // An edge that was removed no longer leads to those that it concerned.
    const removed = edgesOf(previous).filter((edge) => !edgesOf(current).includes(edge));
    const names = new Set([name, ...removed].flatMap((one) => [...relativesOf(one, graphIn(namespace))]));
    for (const relative of names) listeners.notify(objectKey({ namespace, name: relative }));
  }

  function checkStage(namespace: string | undefined, name: string, enqueue: Enqueue): Absence {
    const { kube, clock } = context;
    const untilMs = clock.monotonic() + BECOMES_STAGE_MS;
    async function exists(): Promise<boolean> {
      if (clock.monotonic() >= untilMs) return false;
      const worker = await readByName<PolicyObject<{ autoscale?: object }>>(kube, WORKERS, { namespace, name });
      if (worker?.spec.autoscale) return true;
      return (await Promise.all(stores.map(({ kind }) => readByName(kube, kind, { namespace, name })))).some(Boolean);
    }
    return checkAbsence(clock, exists, enqueue);
  }

  const isStage = ({ kind, metadata, spec }: Autoscaler): boolean =>
    kind === AUTOSCALERS.kind && (spec.upstream !== undefined || dependants.has(objectKey(metadata)));

  function follow({ metadata }: Autoscaler, enqueue: Enqueue): PipelineWatch {
    let upstreamSignals: SignalSet | undefined;
    let absences: Map<string, Absence> | undefined;

    /** Whether each upstream stage is either known, or known not to exist. */
    function isKnown(policy: Autoscaler): boolean {
      const before = absences;
      absences = new Map();
      for (const name of new Set(edgesOf(policy))) {
        const absence = before?.get(name) ?? checkStage(metadata.namespace, name, enqueue);
        if (find(metadata.namespace, name)) absence.settle();
        absences.set(name, absence);
      }
      for (const [name, absence] of before ?? []) if (!absences.has(name)) absence.settle();
      return [...absences.values()].filter((absence) => !absence.isConfirmed()).length === 0;
    }

    function addWorkInProgress(policy: Autoscaler, { pipeline }: Place): void {
      const { upstream = [] } = pipeline ?? {};
      const signals = (upstream.some(({ ratio }) => ratio === undefined) ? upstream : []).flatMap(({ name }) => {
        const found = find(metadata.namespace, name);
        const signal = found && readableSignal(found);
        return signal ? { ...signal, name } : [];
      });
      // Their reads are no part of this policy's trace.
      const onRead = (): void => {
        enqueue();
      };
      if (signals.length > 0) upstreamSignals ??= new SignalSet(context, onRead, () => undefined);
      upstreamSignals?.follow({ ...policy, spec: { signals } }, undefined);
      for (const { signal, inProgress } of upstreamSignals?.input().readings ?? [])
        for (const stage of upstream) if (stage.name === signal) stage.inProgress = inProgress;
    }

    return {
      read(policy) {
        if (!isStage(policy) && !upstreamSignals) return ALONE;
        const place = placeOf(stageOf({ kind: AUTOSCALERS, policy }), graphIn(metadata.namespace));
        addWorkInProgress(policy, place);
        // A name is not missing while a kind that it may be of has yet to be listed.
        const listed = stores.every(({ policies }) => policies.synced || policies.error);
        return listed && isKnown(policy) ? place : { pipeline: place.pipeline };
      },
      close() {
        for (const absence of absences?.values() ?? []) absence.settle();
        upstreamSignals?.close();
      },
    };
  }

  function notifyDependants(): void {
    for (const [key, names] of dependants)
      for (const name of names) listeners.notify(objectKey({ namespace: key.split('/', 1)[0], name }));
  }

  return {
    onChange: ({ kind, metadata }, enqueue) =>
      kind === AUTOSCALERS.kind ? listeners.add(objectKey(metadata), enqueue) : undefined,
    follow: (policy, enqueue) => (isStage(policy) ? follow(policy, enqueue) : undefined),
    attach(kinds) {
      stores = STAGE_KINDS.flatMap((kind) => {
        const policies = kinds.find((one) => one.kind === kind.kind)?.policies;
        return policies ? { kind, policies } : [];
      });
      for (const { kind, policies } of stores) {
        for (const policy of policies.values()) link(policy, 'add');
        policies.subscribe((key, current, previous) => {
          if (dependants.has(key) || specOf(current).upstream || specOf(previous).upstream)
            onChange(kind, current, previous);
        });
        policies.onHealth(notifyDependants);
      }
    },
  };
}
