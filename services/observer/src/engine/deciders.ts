import type { Plain } from '@tideline/contracts';
import { DeciderService, type Answer, type Question } from '@tideline/contracts/decider';
import { createBatcher, createClient, type Endpoint } from '@tideline/rpc';

export interface DeciderOptions {
  standard: Endpoint;
  /** Further deciders that a policy may pick, by name. */
  registered: ReadonlyMap<string, Endpoint>;
}

type Ask = (question: Plain<Question>) => Promise<Plain<Answer>>;

export interface Deciders {
  /** Undefined for a name that was not registered. */
  find(name: string | undefined): Ask | undefined;
  close(): void;
}

const DECIDE_TIMEOUT_MS = 5000;

// Each decider has its own connection and queue, so that a slow one delays only its own policies.
function connect(endpoint: Endpoint): { ask: Ask; close(): void } {
  const client = createClient(DeciderService, { ...endpoint, timeoutMs: DECIDE_TIMEOUT_MS });
  client.connect();
  const ask = createBatcher<Plain<Question>, Plain<Answer>>({
    maxItems: 100,
    send: async (questions) => (await client.decide({ questions })).answers,
  });
  return {
    ask,
    close: () => {
      client.close();
    },
  };
}

export function connectDeciders(options: DeciderOptions): Deciders {
  const standard = connect(options.standard);
  const others = new Map([...options.registered].map(([name, endpoint]) => [name, connect(endpoint)]));
  return {
    find: (name) => (name === undefined ? standard : others.get(name))?.ask,
    close() {
      for (const decider of [standard, ...others.values()]) decider.close();
    },
  };
}
