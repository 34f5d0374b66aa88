import { backoffMs, sleep, type Cancel, type Clock } from '@tideline/timing';

const RECONNECT = { firstMs: 500, maxMs: 30_000 };

/** Keeps a stream of verdicts open until cancelled. Its failures are not reported: the polls report their own. */
export function followActivity(
  clock: Clock,
  open: (signal: AbortSignal) => AsyncIterable<{ result: boolean }>,
  listener: (active: boolean) => void,
): Cancel {
  const lifetime = new AbortController();
  const { signal } = lifetime;

  async function listen(): Promise<void> {
    for await (const { result } of open(signal)) listener(result);
  }

  async function keepListening(): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const openedMs = clock.monotonic();
      await listen().catch(() => undefined);
      // A stream that was healthy for a while starts afresh. One that ends at once does not, whatever it sent.
      failures = clock.monotonic() - openedMs > RECONNECT.maxMs ? 1 : failures + 1;
      await sleep(clock, backoffMs(failures, RECONNECT), signal);
    }
  }

  void keepListening();
  return () => {
    lifetime.abort();
  };
}
