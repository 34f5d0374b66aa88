import type { Plain } from '@tideline/contracts';
import {
  ActuatorService,
  type Decision,
  type Outcome,
  type PolicyReport,
  type ReservationChange,
} from '@tideline/contracts/actuator';
import { createBatcher, createClient, type Endpoint } from '@tideline/rpc';
import type { Clock } from '@tideline/timing';
import { createRush } from './rush.ts';

type Send<Item> = (item: Plain<Item>) => Promise<Plain<Outcome>>;

/** Sends items to the actuator in batches. */
export interface ActuatorLink {
  apply: Send<Decision>;
  report: Send<PolicyReport>;
  storeReservation: Send<ReservationChange>;
  /** While many workloads wait to grow, the end of that. */
  endOfRush(): Promise<void> | undefined;
  close(): void;
}

const CALL_TIMEOUT_MS = 30_000;

export function connectActuator(endpoint: Endpoint, clock: Clock): ActuatorLink {
  const client = createClient(ActuatorService, { ...endpoint, timeoutMs: CALL_TIMEOUT_MS });
  client.connect();
  const rush = createRush(clock);
  const lanes = new Map<string, Send<Decision>>();

  // A batch returns with its slowest item, so growth shares none with shrinking, Jobs or a node's drain.
  function apply(decision: Plain<Decision>): Promise<Plain<Outcome>> {
    const { action } = decision;
    const grows = action.case === 'scale' && action.value.to > action.value.from;
    const name = grows ? 'grow' : String(action.case);
    const outcome = (lanes.get(name) ?? open(name))(decision);
    return grows ? rush.include(outcome) : outcome;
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
    apply,
    endOfRush: () => rush.end(),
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
