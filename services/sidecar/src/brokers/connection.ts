export const CONNECT_TIMEOUT_MS = 5000;

/** A connection that is made on first use, and again on the first use after it has failed or been closed. */
export interface Connection<Client> {
  get(): Promise<Client>;
  close(): Promise<void>;
}

/** `open` calls `lost` when its client is no longer usable. */
export function createConnection<Client>(
  open: (lost: () => void) => Promise<Client>,
  end: (client: Client) => Promise<void> | void,
): Connection<Client> {
  let current: Promise<Client> | undefined;
  return {
    get() {
      if (current) return current;
      const forget = (): void => {
        if (current === opening) current = undefined;
      };
      const opening: Promise<Client> = open(forget);
      opening.catch(forget);
      current = opening;
      return opening;
    },
    async close() {
      const closing = current;
      current = undefined;
      await closing?.then(end).catch(() => undefined);
    },
  };
}
