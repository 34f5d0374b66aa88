import { ActuatorService } from '@tideline/contracts/actuator';
import { checkBatch, implement, requirePeer, startServer, type RunningService } from '@tideline/rpc';
import { watchAllFences } from './engine/fences.ts';
import { createGate, failureFrom } from './engine/gate.ts';
import { applyDecision, writeReport } from './engine/orders.ts';
import { openKinds } from './kinds.ts';
import type { ActuatorOptions } from './options.ts';
import { changeReservation } from './reservations/changes.ts';
import { deleteExpiredReservations } from './reservations/expiry.ts';

async function each<Item, Result>(
  field: string,
  items: Item[],
  handle: (item: Item) => Promise<Result>,
): Promise<{ outcomes: Result[] }> {
  checkBatch(field, items);
  return { outcomes: await Promise.all(items.map(handle)) };
}

export async function startActuator(options: ActuatorOptions): Promise<RunningService> {
  const { kube, clock, telemetry, namespace, listen } = options;
  const context = { kube, clock, telemetry, namespace };
  const fences = watchAllFences({ kube, clock, namespace: options.leaseNamespace });
  const kinds = await openKinds(context, options);
  const gate = createGate(context, kinds, fences);
  const stopDeleting = deleteExpiredReservations(context);

  const service = implement(
    ActuatorService,
    {
      apply: ({ decisions }) => each('decisions', decisions, (decision) => applyDecision(gate, decision)),
      report: ({ reports }) => each('reports', reports, (report) => writeReport(context, gate, report)),
      storeReservations: ({ changes }) =>
        each('changes', changes, (change) =>
          changeReservation(context, change).then(
            () => ({}),
            (error: unknown) => ({ failure: failureFrom(error) }),
          ),
        ),
    },
    listen.tls ? { guard: requirePeer('tideline-observer') } : {},
  );
  const server = await startServer({ ...listen, telemetry, services: [service] });

  return {
    address: server.address,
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
