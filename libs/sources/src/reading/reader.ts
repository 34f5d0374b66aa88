import { inPlainWords, type Logger } from '@tideline/telemetry';
import { sourceNameOf, sourceTraits, type SourceName } from '@tideline/api/sources';
import { closeQuietly } from '../connection-pool.ts';
import type { SourceContext } from '../factory.ts';
import type { NamespaceShare } from '../fairness/namespace-share.ts';
import { ReadMeter, startingStage, type ReadHistory } from '../fairness/read-meter.ts';
import type { ReadResult, SourceRequest } from '../hub.ts';
import { scrub, scrubbedLogger } from '../secrets/scrub.ts';
import { createCachedSecret } from '../secrets/secret-cache.ts';
import { createSecretResolver, type ResolvedSettings, type SecretResolver } from '../secrets/secret-resolver.ts';
import { SourceError, toSourceError, type FailureReason } from '../source-error.ts';
import type { Measurement, Source } from '../source.ts';
import { createTotalsCheck } from '../totals-check.ts';

/** What all readers of a hub share. */
export interface ReaderServices extends Omit<SourceContext, 'requester' | 'timeoutMs' | 'conceal' | 'logger'> {
  log: Logger;
  shareOf(namespace: string): NamespaceShare;
  load(name: SourceName): Promise<(settings: unknown, context: SourceContext) => Source>;
}

interface Opened {
  source: Source;
  resolved: ResolvedSettings;
  stopWatching: (() => void) | undefined;
  reading: boolean;
}

const MAX_MESSAGE_LENGTH = 500;
const MAX_CONCEALED = 8;
const UNREAD: ReadHistory = { failed: false, processorMs: 0 };
// A shorter wait, as when thousands of signals start at once, is not worth a condition.
const THROTTLED_AFTER_MS = 1000;
const NO_PODS = "it reads the target's pods, but this policy has no target whose /scale gives a pod selector";
// Taking on thousands of policies holds the event loop up for seconds, which is no fault of their servers. A first
// read's timeout runs in steps, so that such a stall uses up only one.
const FIRST_READ_STEPS = 10;
const MAY_BE_A_STALE_SECRET = new Set<FailureReason>(['AuthenticationFailed', 'SecretMissing', 'InvalidSettings']);

function secretResolverFor(request: SourceRequest, services: ReaderServices): SecretResolver {
  const { namespace } = request.requester;
  return createSecretResolver(request.spec[sourceNameOf(request.spec)], {
    given: request.secrets,
    lease(name) {
      const { kube, clock, pool } = services;
      if (!kube) throw new SourceError('SecretUnavailable', `there is no cluster to read Secret ${name} from`);
      return pool.acquire(['secret', namespace, name], () => createCachedSecret(kube, clock, { namespace, name }));
    },
  });
}

function withFiniteValue(measurement: Measurement): Measurement {
  const { value } = measurement;
  return value === undefined || Number.isFinite(value) ? measurement : { ...measurement, value: undefined };
}

/** A source with its Secrets, deadline, scrubbing and its namespace's share around it. */
export class Reader {
  readonly #request: SourceRequest;
  readonly #services: ReaderServices;
  readonly #hint: (() => void) | undefined;
  readonly #name: SourceName;
  readonly #checkTotals = createTotalsCheck();
  #secrets: SecretResolver | undefined;
  #resolved: ResolvedSettings | undefined;
  #concealed: string[] = [];
  #opened: Opened | undefined;
  #lastRead = UNREAD;
  #abandon: (() => void) | undefined;

  constructor(request: SourceRequest, services: ReaderServices, hint?: () => void) {
    this.#request = request;
    this.#services = services;
    this.#hint = hint;
    this.#name = sourceNameOf(request.spec);
  }

  /**
   * Never rejects, and settles within the timeout whatever the source does, apart from the time that it is held back.
   * One call at a time.
   */
  read(trigger: ReadResult['trigger']): Promise<ReadResult> {
    const share = this.#services.shareOf(this.#request.requester.namespace);
    return share.isOpen(startingStage(this.#lastRead))
      ? this.#readNow(share, trigger)
      : this.#readInTurn(share, trigger);
  }

  close(): Promise<void> {
    this.#abandon?.();
    this.#secrets?.close?.();
    return this.#closeSource();
  }

  #clean(text: string): string {
    return scrub(text, [...(this.#resolved?.secretValues ?? []), ...this.#concealed], this.#request.spec[this.#name]);
  }

  #contextForSource(): SourceContext {
    const { clock, kube, operator, pool, guard, pushed } = this.#services;
    const { requester, timeoutMs } = this.#request;
    return {
      requester,
      timeoutMs,
      clock,
      kube,
      operator,
      pool,
      guard,
      pushed,
      logger: () =>
        scrubbedLogger(this.#services.log.child({ source: this.#name, ...requester }), (text) => this.#clean(text)),
      conceal: (secret) => {
        if (!this.#concealed.includes(secret)) this.#concealed = [secret, ...this.#concealed].slice(0, MAX_CONCEALED);
      },
    };
  }

  #closeSource(): Promise<void> {
    const closing = this.#opened;
    this.#opened = undefined;
    closing?.stopWatching?.();
    return closeQuietly(closing?.source);
  }

  async #open(resolved: ResolvedSettings, signal: AbortSignal): Promise<Opened> {
    void this.#closeSource();
    const create = await this.#services.load(this.#name);
    signal.throwIfAborted();
    const source = create(resolved.settings, this.#contextForSource());
    const stopWatching = this.#hint && source.watch?.(this.#hint);
    return (this.#opened = { source, resolved, stopWatching, reading: false });
  }

  async #measure(signal: AbortSignal): Promise<Measurement> {
    const request = this.#request;
    // An empty selector would match every pod of the namespace.
    if (request.requester.podSelector === '' && sourceTraits(request.spec).needsPods)
      throw new SourceError('InvalidSettings', NO_PODS);
    this.#secrets ??= secretResolverFor(request, this.#services);
    const resolved = (this.#resolved = await this.#secrets.resolve());
    signal.throwIfAborted();
    let opened = this.#opened;
    // A source that is still busy with a read that timed out is replaced, so that its reads never overlap.
    if (opened?.resolved !== resolved || opened.reading) opened = await this.#open(resolved, signal);
    opened.reading = true;
    try {
      return this.#checkTotals(withFiniteValue(await opened.source.read(signal)));
    } finally {
      opened.reading = false;
    }
  }

  #failure(error: unknown): ReadResult['error'] {
    const { reason, message } = toSourceError(error);
    if (MAY_BE_A_STALE_SECRET.has(reason)) this.#secrets?.doubt?.();
    return { reason, message: inPlainWords(this.#clean(message)).replace(/\s+/g, ' ').slice(0, MAX_MESSAGE_LENGTH) };
  }

  // Nothing of the read is made until its turn. What waits grows old, and old garbage is what is dear to collect.
  #readInTurn(share: NamespaceShare, trigger: ReadResult['trigger']): Promise<ReadResult> {
    const { promise, resolve } = Promise.withResolvers<ReadResult>();
    const sinceMs = share.heldMs();
    const leave = share.enqueue(startingStage(this.#lastRead), () => {
      resolve(this.#readNow(share, trigger, share.heldMs() - sinceMs));
    });
    this.#abandon = () => {
      const nowMs = this.#services.clock.now();
      leave();
      resolve({ error: this.#failure(this.#timeout()), trigger, startedAtMs: nowMs, finishedAtMs: nowMs });
    };
    return promise;
  }

  async #readNow(share: NamespaceShare, trigger: ReadResult['trigger'], heldMs = 0): Promise<ReadResult> {
    const meter = new ReadMeter(share, this.#services.clock, this.#lastRead);
    this.#lastRead = meter.spent;
    const result = await this.#readIn(meter, trigger);
    if (heldMs + meter.heldMs() >= Math.min(THROTTLED_AFTER_MS, this.#request.intervalMs)) result.throttled = true;
    return result;
  }

  #timeout(): SourceError {
    return new SourceError(
      'SourceTimeout',
      `${this.#name} gave no answer within ${String(this.#request.timeoutMs)} ms`,
    );
  }

  async #readIn(meter: ReadMeter, trigger: ReadResult['trigger']): Promise<ReadResult> {
    const { clock } = this.#services;
    const controller = new AbortController();
    const { promise, resolve, reject } = Promise.withResolvers<Measurement>();
    const startedAtMs = clock.now();
    let cancelTimeout: (() => void) | undefined;
    let excusedMs = 0;
    // V8 makes a function that is written straight into a field old at once, and with it the whole read.
    const abandon = (): void => {
      const timeout = this.#timeout();
      reject(timeout);
      controller.abort(timeout);
    };
    const expire = (): void => {
      const owedMs = meter.pausedMs() - excusedMs;
      excusedMs += owedMs;
      if (owedMs > 0) cancelTimeout = clock.after(owedMs, expire);
      else abandon();
    };
    const countDown = (steps: number, stepMs: number): void => {
      cancelTimeout = clock.after(stepMs, steps > 1 ? () => countDown(steps - 1, stepMs) : expire);
    };
    this.#abandon = abandon;
    meter.start();
    try {
      const steps = trigger === 'start' ? FIRST_READ_STEPS : 1;
      countDown(steps, this.#request.timeoutMs / steps);
      meter.run((signal) => this.#measure(signal), controller.signal).then(resolve, reject);
      return { measurement: await promise, trigger, startedAtMs, finishedAtMs: clock.now() };
    } catch (error) {
      meter.spent.failed = true;
      return { error: this.#failure(error), trigger, startedAtMs, finishedAtMs: clock.now() };
    } finally {
      this.#abandon = undefined;
      meter.end();
      cancelTimeout?.();
    }
  }
}
