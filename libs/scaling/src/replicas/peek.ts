import type { Step } from '../basics/tally.ts';
import { span } from '../basics/wording.ts';
import { nextReadAtMs, type Assessment, type Sample } from '../signals/index.ts';
import type { Situation } from './situation.ts';

/** A look at a source that only a running replica can read. */
export interface Peek {
  /** Set from the time that a replica is to be woken until it has reported. */
  sinceAtMs?: number;
  signal?: Sample['signal'];
  askAgainAtMs?: number;
}

function awaited(samples: Sample[], sinceAtMs: number, { workload, nowMs }: Situation): Peek {
  const hasReported = ({ health, evidence }: Sample): boolean =>
    health === 'Fallback' || (workload.readyReplicas > 0 && (evidence?.readAtMs ?? -Infinity) > sinceAtMs);
  const silent = samples.find((sample) => !hasReported(sample));
  return silent ? { sinceAtMs, signal: silent.signal, askAgainAtMs: nextReadAtMs(silent, nowMs) } : {};
}

export function peekOf(assessments: readonly Assessment[], situation: Situation): Peek {
  const { current, checkpoint, past, nowMs } = situation;
  const { peekingSinceAtMs } = checkpoint;
  if (current > 0 && peekingSinceAtMs === undefined) return {};
  const samples = assessments.map(({ sample }) => sample).filter(({ signal }) => signal.peekAfterMs !== undefined);
  if (current > 0) return awaited(samples, peekingSinceAtMs ?? nowMs, situation);

  const [signal] = samples.map((sample) => sample.signal).sort((a, b) => (a.peekAfterMs ?? 0) - (b.peekAfterMs ?? 0));
  if (!signal) return {};
  const dueAtMs = (past.lastScaleAtMs ?? -Infinity) + (signal.peekAfterMs ?? 0);
  return nowMs < dueAtMs ? { askAgainAtMs: dueAtMs } : { sinceAtMs: nowMs, signal };
}

export function peekStep(count: number, { signal }: Peek): Step | undefined {
  if (count > 0 || !signal) return undefined;
  const { name, peekAfterMs = 0 } = signal;
  const message = `after ${span(peekAfterMs)} at zero, 1 replica runs until ${name} has reported`;
  return { code: 'Peek', message, signal: name, to: 1, values: { peekAfterMs } };
}
