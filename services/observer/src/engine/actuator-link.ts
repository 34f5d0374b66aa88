import type { Plain } from '@tideline/contracts';
import {
  ActuatorService,
  type Decision,
  type Outcome,
  type PolicyReport,
  type ReservationChange,
} from '@tideline/contracts/actuator';
import { createBatcher, createClient, type Endpoint } from '@tideline/rpc';

type Send<Item> = (item: Plain<Item>) => Promise<Plain<Outcome>>;

/** Sends items to the actuator in batches. */
export interface ActuatorLink {
  apply: Send<Decision>;
  report: Send<PolicyReport>;
  storeReservation: Send<ReservationChange>;
  close(): void;
}

const CALL_TIMEOUT_MS = 30_000;

export function connectActuator(endpoint: Endpoint): ActuatorLink {
  const client = createClient(ActuatorService, { ...endpoint, timeoutMs: CALL_TIMEOUT_MS });
  client.connect();
  const lanes = new Map<string, Send<Decision>>();

  // A batch returns with its slowest item, so growth shares none with shrinking, Jobs or a node's drain.
  function laneFor({ action }: Plain<Decision>): Send<Decision> {
    const name = action.case === 'scale' && action.value.to > action.value.from ? 'grow' : String(action.case);
    return lanes.get(name) ?? open(name);
  }

  function open(name: string): Send<Decision> {
    const lane = createBatcher<Plain<Decision>, Plain<Outcome>>({
      maxItems: name === 'nodes' ? 1 : 32,
      maxInFlight: 16,
      send: async (decisions) => (await client.apply({ decisions })).outcomes,
    });
    lanes.set(name, lane);
    return lane;
  }

  return {
    apply: (decision) => laneFor(decision)(decision),
    report: createBatcher({
      maxItems: 16,
      maxInFlight: 2,
      send: async (reports) => (await client.report({ reports })).outcomes,
    }),
    storeReservation: createBatcher({
      maxItems: 32,
      send: async (changes) => (await client.storeReservations({ changes })).outcomes,
    }),
    close: () => {
      client.close();
    },
  };
}
