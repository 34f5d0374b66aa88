import type { Plain } from '@tideline/contracts';
import { ActuatorService } from '@tideline/contracts/actuator';
import type { Decision, Outcome, PolicyReport, ReservationChange } from '@tideline/contracts/actuator';
import { asSettled, checkBatch, implement, requirePeer, startServer, type RunningService } from '@tideline/rpc';
import { createGate, failureFrom, watchAllFences } from './engine/gate.ts';
import { applyDecision, writeReport } from './engine/orders.ts';
import { openKinds } from './kinds.ts';
import type { ActuatorOptions } from './options.ts';
import { changeReservation } from './reservations/changes.ts';
import { deleteExpiredReservations } from './reservations/expiry.ts';

function startEach<Item, Result>(
  field: string,
  items: Item[],
  handle: (item: Item) => Promise<Result>,
): Promise<Result>[] {
  checkBatch(field, items);
  return items.map(handle);
}

async function whenAll<Result>(pending: Promise<Result>[]): Promise<{ outcomes: Result[] }> {
  return { outcomes: await Promise.all(pending) };
}

export async function startActuator(options: ActuatorOptions): Promise<RunningService> {
  const { kube, clock, telemetry, namespace, listen } = options;
  const context = { kube, clock, telemetry, namespace };
  const fences = watchAllFences({ kube, clock, namespace: options.leaseNamespace });
  const kinds = await openKinds(context, options);
  const gate = createGate(context, kinds, fences);
  const stopDeleting = deleteExpiredReservations(context);

  const applyAll = (decisions: Plain<Decision>[]): Promise<Plain<Outcome>>[] =>
    startEach('decisions', decisions, (decision) => applyDecision(gate, decision));
  const reportAll = (reports: Plain<PolicyReport>[]): Promise<Plain<Outcome>>[] =>
    startEach('reports', reports, (report) => writeReport(context, gate, report));
  const store = (change: Plain<ReservationChange>): Promise<Partial<Plain<Outcome>>> =>
    changeReservation(context, change).then(
      () => ({}),
      (error: unknown) => ({ failure: failureFrom(error) }),
    );

  const service = implement(
    ActuatorService,
    {
      apply: ({ decisions }) => whenAll(applyAll(decisions)),
      applyEach: ({ decisions }) => asSettled(applyAll(decisions)),
      report: ({ reports }) => whenAll(reportAll(reports)),
      reportEach: ({ reports }) => asSettled(reportAll(reports)),
      storeReservations: ({ changes }) => whenAll(startEach('changes', changes, store)),
    },
    { guard: listen.tls && requirePeer('tideline-observer'), finiteStreams: true },
  );
  const server = await startServer({ ...listen, telemetry, services: [service] });

  return {
    address: server.address,
    local: server.local,
    // Until its watches have caught up it reads each policy directly, so it can serve at once.
    ready: () => true,
    async stop() {
      await server.shutdown();
      stopDeleting();
      fences.close();
      for (const kind of kinds) {
        kind.records.close();
        kind.close?.();
      }
    },
  };
}
