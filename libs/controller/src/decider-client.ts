import type { Plain } from '@tideline/contracts';
import { DeciderService, type Answer, type Question } from '@tideline/contracts/decider';
import { createClient, createTenantBatcher, type Endpoint } from '@tideline/rpc';

type Ask = (namespace: string, question: Plain<Question>) => Promise<Plain<Answer>>;

export interface DeciderClients {
  /** Undefined for a name that was not registered. */
  find(name: string | undefined): Ask | undefined;
  close(): void;
}

const DECIDE_TIMEOUT_MS = 5000;
const REQUEST = { failuresInAnswers: true, excessLimitMs: 50 };

// Each decider has its own connection and queue, so that a slow one delays only its own policies.
function connect(endpoint: Endpoint): { ask: Ask; close(): void } {
  const client = createClient(DeciderService, { ...endpoint, timeoutMs: DECIDE_TIMEOUT_MS, replyBeforeStatus: true });
  client.connect();
  const ask = createTenantBatcher<Plain<Question>, Plain<Answer>>({
    maxItems: 64,
    maxInFlight: 2,
    send: async (questions) => (await client.decide({ questions, ...REQUEST })).answers,
  });
  return {
    ask,
    close: () => {
      client.close();
    },
  };
}

/** `registered` are further deciders that a policy may pick, by name. */
export function connectDeciders(standard: Endpoint, registered: ReadonlyMap<string, Endpoint>): DeciderClients {
  const all = new Map([[undefined, standard] as const, ...registered].map(([name, where]) => [name, connect(where)]));
  return {
    find: (name) => all.get(name)?.ask,
    close() {
      for (const decider of all.values()) decider.close();
    },
  };
}
