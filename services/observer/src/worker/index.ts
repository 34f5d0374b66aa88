import { selectorOf, type Worker } from '@tideline/api/worker';
import { WORKERS } from '@tideline/api/registry';
import type { ControlledKind, Enqueue, PolicyWatches } from '@tideline/controller';
import { workerMember } from '@tideline/scaling/budget';
import { workerKind, type WorkerTypes } from '@tideline/scaling/worker';
import { reconcileMember, type MemberBinding } from '../budget/index.ts';
import type { ObserverContext } from '../context.ts';
import { watchPolicies } from '../shard.ts';
import type { WatchHealth } from '../watches.ts';
import { createChildWatches, type ChildWatches } from './child-watches.ts';
import { observeWorker } from './children.ts';

function watchWorker(
  policies: WatchHealth,
  watches: ChildWatches,
  first: Worker,
  enqueue: Enqueue,
): PolicyWatches<Worker, WorkerTypes> {
  let worker = first;
  return {
    update(next) {
      worker = next;
    },
    read() {
      const input = observeWorker(worker, watches);
      return input ? { next: 'decide', input } : { next: 'wait' };
    },
    impairment: () => policies.problem ?? watches.problem,
    view({ pods }) {
      const counts = { current: pods?.current, ready: pods?.ready, desired: worker.spec.replicas };
      return { capacity: { target: `StatefulSet/${worker.metadata.name}`, ...counts }, signals: [] };
    },
    close: watches.follow(first, enqueue),
  };
}

export function createWorkerKind(context: ObserverContext): ControlledKind<Worker> {
  const policies = watchPolicies<Worker>(context, WORKERS);
  const watches = createChildWatches(context);
  const binding: MemberBinding<Worker, WorkerTypes> = {
    kind: workerKind,
    member: workerMember,
    podsOf(worker) {
      const { apiVersion, kind, metadata } = worker;
      return {
        namespace: metadata.namespace ?? '',
        selector: selectorOf(worker),
        target: { apiVersion, kind, name: metadata.name },
      };
    },
    fixedFields: (worker) => ({ selector: selectorOf(worker) }),
    watch: (worker, enqueue) => watchWorker(policies, watches, worker, enqueue),
  };
  return {
    kind: WORKERS.kind,
    policies,
    open: (worker, enqueue) => reconcileMember(binding, context, worker, enqueue),
    close() {
      policies.close();
      watches.close();
    },
  };
}
