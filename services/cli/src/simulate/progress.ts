import type { CliContext } from '../context.ts';

const QUIET_MS = 2000;

export interface Progress {
  report: (task: string, done: number) => void;
  clear: () => void;
}

/** Shows progress on standard error once a run proves long: in place on a terminal, otherwise a line now and then. */
export function createProgress({ stderr, clock }: Pick<CliContext, 'stderr' | 'clock'>): Progress {
  const everyMs = stderr.isTTY ? 100 : 5000;
  let nextAtMs = clock.monotonic() + QUIET_MS;
  let drawn = false;
  return {
    report(task, done) {
      if (clock.monotonic() < nextAtMs) return;
      nextAtMs = clock.monotonic() + everyMs;
      const text = `Simulating ${task}: ${String(Math.floor(done * 100))}%`;
      drawn = stderr.isTTY;
      stderr.write(drawn ? `\r${text}\x1b[K` : `${text}\n`);
    },
    clear() {
      if (drawn) stderr.write('\r\x1b[K');
    },
  };
}
