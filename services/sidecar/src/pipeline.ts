import { SpanStatusCode } from '@opentelemetry/api';
import { errorMessage } from '@tideline/telemetry';
import { backoffMs, sleep } from '@tideline/timing';
import type { Life } from './life.ts';
import type { MainResult } from './main-container.ts';
import { headerText, type Headers, type Message } from './message.ts';
import type { SinkGroup } from './sinks/sink-group.ts';
import { MessageRefused } from './sinks/sink.ts';
import { startMessageSpan } from './tracing.ts';
import { createChanges, withAnySignal } from './waiting.ts';

export type Outcome =
  /** Main took it, and every sink has its output. */
  | 'handled'
  | 'deadLettered'
  /** It used up its attempts, and there is no dead-letter sink that takes it. */
  | 'failed'
  /** It was not finished, through no fault of its own. */
  | 'returned';

export interface PipelineCounts extends Record<Outcome, number> {
  /** Received, and waiting for main to have room. */
  waiting: number;
  inFlight: number;
}

export interface Route {
  source: string;
  deadLetters: SinkGroup;
}

export interface Pipeline {
  /** Takes one message through main to its sinks. Never throws. The signal says that the source took it back. */
  handle(message: Message, route: Route, withdrawn?: AbortSignal): Promise<Outcome>;
  readonly counts: Readonly<PipelineCounts>;
}

interface Passage extends Route {
  message: Message;
  /** The trace headers for each next hop. */
  context: Headers;
  /** Start no further attempt. */
  stop: AbortSignal;
}

type Attempted = MainResult & { attempts: number };

// A message that crashes main has to outlast the kubelet's restart back-off, or its attempts would never add up.
const RESTART_WAIT_MS = 6 * 60_000;

export function createPipeline(life: Life, sinks: SinkGroup): Pipeline {
  const { settings, main, clock, log, overdue } = life;
  const counts = { waiting: 0, inFlight: 0, handled: 0, deadLettered: 0, failed: 0, returned: 0 };
  const slots = createChanges();

  function takeSlot(): boolean {
    if (counts.inFlight >= settings.concurrency) return false;
    counts.inFlight++;
    return true;
  }

  async function waitForSlot(stop: AbortSignal): Promise<boolean> {
    counts.waiting++;
    const taken = await slots.until(takeSlot, stop);
    counts.waiting--;
    return taken;
  }

  const mainRestarts = (stop: AbortSignal): Promise<boolean> =>
    withAnySignal([stop, AbortSignal.timeout(RESTART_WAIT_MS)], (signal) => main.untilReady(signal));

  async function attempt({ message, context, source, stop }: Passage): Promise<Attempted> {
    const traced = { ...message, headers: { ...message.headers, ...context } };
    for (let attempts = 1; ;) {
      const result = await main.send(traced, { source, attempt: attempts }, overdue);
      if (result.kind === 'handled') return { ...result, attempts };
      if (result.kind === 'unreachable') {
        if (attempts > 1 && (await mainRestarts(stop))) continue;
        break;
      }
      if (overdue.aborted) break;
      log.warn({ source, id: message.id, attempt: attempts, error: result.error }, 'main failed a message');
      if (attempts >= settings.attempts) return { ...result, attempts };
      await sleep(clock, backoffMs(attempts++, settings.backoff), stop);
      if (stop.aborted) break;
    }
    return { kind: 'unreachable', attempts: 0 };
  }

  async function write(group: SinkGroup, message: Message): Promise<'taken' | 'returned' | MessageRefused> {
    try {
      await group.write(message, overdue);
      return 'taken';
    } catch (error) {
      return error instanceof MessageRefused ? error : 'returned';
    }
  }

  async function deadLetter(passage: Passage, error: string, attempts: number): Promise<Outcome> {
    const { message, source, deadLetters } = passage;
    const why = {
      'tideline-error': headerText(error),
      'tideline-source': source,
      'tideline-attempt': String(attempts),
    };
    const letter = { ...message, headers: { ...message.headers, ...passage.context, ...why } };
    const written = deadLetters.empty ? new Error('there is no dead-letter sink') : await write(deadLetters, letter);
    if (written === 'returned') return written;
    const fields = { source, id: message.id, attempts, error };
    if (written === 'taken') {
      log.error(fields, 'dead-lettered a message');
      return 'deadLettered';
    }
    log.error({ ...fields, deadLetter: errorMessage(written) }, 'a message failed');
    return 'failed';
  }

  async function pass(passage: Passage): Promise<Outcome> {
    const result = await attempt(passage);
    if (result.kind === 'unreachable') return 'returned';
    if (result.kind === 'failed') return deadLetter(passage, result.error, result.attempts);
    if (!result.output) return 'handled';
    const { body, headers } = result.output;
    const written = await write(sinks, { id: passage.message.id, body, headers: { ...passage.context, ...headers } });
    if (written instanceof MessageRefused) return deadLetter(passage, written.message, result.attempts);
    return written === 'taken' ? 'handled' : 'returned';
  }

  async function admit(message: Message, route: Route, stop: AbortSignal): Promise<Outcome> {
    // A message that arrives as the drain starts is finished too, provided that it need not wait.
    if (!takeSlot() && !(await waitForSlot(stop))) return 'returned';
    const { span, context } = startMessageSpan(life.tracer, route.source, message);
    try {
      const outcome = await pass({ ...route, message, context, stop });
      span.setAttribute('tideline.outcome', outcome);
      if (outcome !== 'handled') span.setStatus({ code: SpanStatusCode.ERROR, message: outcome });
      return outcome;
    } finally {
      span.end();
      counts.inFlight--;
      slots.notify();
    }
  }

  return {
    counts,
    async handle(message, route, withdrawn) {
      const outcome = await withAnySignal([life.draining, withdrawn], (stop) => admit(message, route, stop));
      counts[outcome]++;
      return outcome;
    },
  };
}
