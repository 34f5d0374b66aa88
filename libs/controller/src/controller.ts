import type { Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import { shardKeyOf, type PolicyObject } from '@tideline/api/schema';
import { objectKey, type ObjectName } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import { meterDeciderTime } from './decider-time.ts';
import type { ControllerOptions } from './engine.ts';
import { createEngineMetrics, observePolicies } from './metrics.ts';
import { startPolicyLoop, type LoopContext, type PolicyLoop } from './policy-loop.ts';
import type { ControlledKind } from './reconciler.ts';
import { createReportQueue } from './report-queue.ts';
import { createWorkQueue } from './work-queue.ts';

/** Evaluates the policies that this observer owns, of every kind, through one work queue. */
export interface Controller {
  loops(): Iterable<PolicyLoop>;
  find(kind: string, name: ObjectName): PolicyLoop | undefined;
  /** The identity of the observer that should have a policy, if the policy exists. */
  ownerOf(kind: string, name: ObjectName): string | undefined;
  /** Tells of each evaluation that changed something. */
  onDecision(listener: (view: Plain<PolicyView>) => void): Cancel;
  /** Tells of every evaluation or new value, and whether it changed something. It must be quick. */
  onEvaluation(listener: (loop: PolicyLoop, changed: boolean) => void): Cancel;
  /** How many decision listeners there are. */
  readonly listeners: number;
  /** Starts no more evaluations, and delivers the statuses that are still waiting. */
  drain(): Promise<void>;
  close(): void;
}

const CLOCK_CHECK_MS = 1000;

/** Timers run by the monotonic clock, so after a step of the wall clock those of schedules are wrong. */
function onClockStep({ clock, clockSteps, telemetry }: ControllerOptions, listener: () => void): Cancel {
  let steppedMs = clockSteps();
  let cancel = clock.after(CLOCK_CHECK_MS, check);
  function check(): void {
    cancel = clock.after(CLOCK_CHECK_MS, check);
    const byMs = clockSteps() - steppedMs;
    if (byMs === 0) return;
    steppedMs += byMs;
    telemetry.log.warn({ byMs }, 'the wall clock stepped');
    listener();
  }
  return () => {
    cancel();
  };
}

export function startController(options: ControllerOptions, kinds: readonly ControlledKind[]): Controller {
  const { clock, membership, telemetry } = options;
  const loops = new Map<string, PolicyLoop>();
  const listeners = new Set<(view: Plain<PolicyView>) => void>();
  const evaluationListeners = new Set<(loop: PolicyLoop, changed: boolean) => void>();
  const context: LoopContext = {
    ...options,
    metrics: createEngineMetrics(telemetry.meter),
    reports: createReportQueue(clock),
    deciderTime: meterDeciderTime(clock),
    queue: createWorkQueue({
      clock,
      tenantOf: ({ policy }) => policy.metadata.namespace ?? '',
      process: (loop) => loop.evaluate(),
      postpone: (loop) => loop.postpone(),
    }),
    onEvaluation(loop, changed) {
      for (const listener of evaluationListeners) listener(loop, changed);
      if (!changed || listeners.size === 0) return;
      const view = loop.view();
      for (const listener of listeners) listener(view);
    },
  };
  let epoch: string | undefined;

  function stop(id: string): void {
    loops.get(id)?.close();
    loops.delete(id);
  }

  function place(kind: ControlledKind, key: string, policy: PolicyObject | undefined): void {
    const id = `${kind.kind}/${key}`;
    const loop = loops.get(id);
    try {
      const owned = policy !== undefined && membership.owns(shardKeyOf(policy));
      if (owned && loop?.policy.metadata.uid === policy.metadata.uid) {
        if (loop.policy !== policy) loop.update(policy);
        return;
      }
      stop(id);
      if (owned) loops.set(id, startPolicyLoop(context, kind, policy));
    } catch (error) {
      telemetry.log.error({ policy: id, error: errorMessage(error) }, 'could not follow a policy');
    }
  }

  function divide(): void {
    // Another observer may have served these policies between two epochs, so what is in memory is out of date.
    const current = membership.fence(0)?.epoch ?? epoch;
    if (epoch !== undefined && current !== epoch) for (const id of loops.keys()) stop(id);
    epoch = current;
    const owns = (shardKey: string): boolean => membership.owns(shardKey);
    for (const [id, loop] of loops) if (!owns(shardKeyOf(loop.policy))) stop(id);
    for (const kind of kinds)
      for (const policy of kind.policies.values(owns)) place(kind, objectKey(policy.metadata), policy);
  }

  const subscriptions = [
    membership.onChange(divide),
    onClockStep(options, () => {
      for (const loop of loops.values()) loop.enqueue();
    }),
    // A hold that was due to a stale watch ends as soon as the watch is back.
    ...kinds.map((kind) =>
      kind.policies.onHealth(() => {
        for (const [id, loop] of loops) if (id.startsWith(`${kind.kind}/`)) loop.enqueue();
      }),
    ),
    ...kinds.map((kind) =>
      kind.policies.subscribe((key, policy) => {
        place(kind, key, policy);
      }),
    ),
  ];
  const unsubscribe = (): void => {
    for (const cancel of subscriptions) cancel();
  };
  divide();
  observePolicies(telemetry.meter, clock, () => loops.values());

  return {
    loops: () => loops.values(),
    find: (kind, name) => loops.get(`${kind}/${objectKey(name)}`),
    ownerOf(kind, name) {
      const policy = kinds.find((known) => known.kind === kind)?.policies.get(name);
      // A store of a cluster-scoped kind ignores the namespace that it is asked about.
      if (!policy || objectKey(policy.metadata) !== objectKey(name)) return undefined;
      return membership.ownerOf(shardKeyOf(policy))?.identity;
    },
    onDecision(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    onEvaluation(listener) {
      evaluationListeners.add(listener);
      return () => void evaluationListeners.delete(listener);
    },
    get listeners() {
      return listeners.size;
    },
    async drain() {
      unsubscribe();
      // One evaluation that hangs must not keep the other policies' statuses from being written.
      const flush = (): Promise<unknown> => Promise.all([...loops.values()].map((loop) => loop.flush()));
      await Promise.all([context.queue.drain(), flush()]);
      await flush();
    },
    close() {
      unsubscribe();
      for (const id of loops.keys()) stop(id);
    },
  };
}
