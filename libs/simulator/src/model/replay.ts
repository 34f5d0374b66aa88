import { createFifo } from './fifo.ts';
import { createFleet } from './fleet.ts';
import type { Controller, Demand, QueueModel, QueueView } from './queue-model.ts';

export interface Outcome {
  /** Replica-seconds paid for, over those that the work took. 1 is the floor. */
  cost: number;
  /** The share of messages that waited no longer than allowed, from 0 to 1. */
  onTime: number;
  waitSeconds: { p50: number; p95: number; p99: number; max: number };
  replicaHours: number;
  peakReplicas: number;
  /** How often the replica count was set to another value. */
  changes: number;
  messages: number;
  /** Messages still waiting at the end. They count with the wait that they had reached. */
  unserved: number;
}

/** Called at the end of each second. */
export type Watcher = (view: Readonly<QueueView>, oldestWaitSeconds: number) => void;

function percentile(waits: number[], messages: number): number {
  let seen = 0;
  const index = waits.findIndex((amount) => (seen += amount) >= messages);
  return index < 0 ? Math.max(0, waits.length - 1) : index;
}

function summariseWaits(waits: number[], maxWaitSeconds: number): Pick<Outcome, 'onTime' | 'waitSeconds'> {
  const total = waits.reduce((sum, amount) => sum + amount, 0);
  const late = waits.slice(Math.floor(maxWaitSeconds) + 1).reduce((sum, amount) => sum + amount, 0);
  return {
    onTime: total > 0 ? 1 - late / total : 1,
    waitSeconds: {
      p50: percentile(waits, total * 0.5),
      p95: percentile(waits, total * 0.95),
      p99: percentile(waits, total * 0.99),
      max: Math.max(0, waits.length - 1),
    },
  };
}

/** Runs a first-in, first-out queue in steps of one second, starting with no replicas. */
export function replay({ arrivals }: Demand, model: QueueModel, controller: Controller, watcher?: Watcher): Outcome {
  const fifo = createFifo(arrivals);
  const fleet = createFleet(model.startupSeconds);
  const view: QueueView = { second: 0, arrived: 0, served: 0, replicas: 0, readyReplicas: 0 };
  let replicaSeconds = 0;
  let peakReplicas = 0;
  let changes = 0;

  for (let second = 0; second < arrivals.length; second++) {
    fleet.advance(second);
    view.second = second;
    view.readyReplicas = fleet.ready;
    const wanted = Math.min(model.maxReplicas, controller(view));
    if (wanted !== fleet.replicas) {
      fleet.resize(wanted, second);
      view.replicas = wanted;
      view.readyReplicas = fleet.ready;
      peakReplicas = Math.max(peakReplicas, wanted);
      changes += 1;
    }
    replicaSeconds += wanted;
    view.arrived += arrivals[second] ?? 0;
    view.served += fifo.serve(second, fleet.ready * model.speed);
    watcher?.(view, fifo.oldestWait(second + 1));
  }

  return {
    cost: replicaSeconds === 0 ? 0 : replicaSeconds / (view.served / model.speed),
    ...summariseWaits(fifo.finish(), model.maxWaitSeconds),
    replicaHours: replicaSeconds / 3600,
    peakReplicas,
    changes,
    messages: Math.round(view.arrived),
    unserved: Math.max(0, Math.round(view.arrived - view.served)),
  };
}
