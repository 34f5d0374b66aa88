import { inPlainWords } from '@tideline/telemetry';
import { sourceNameOf, sourceTraits, type SourceName } from '@tideline/api/sources';
import { closeQuietly } from '../connection-pool.ts';
import type { SourceContext } from '../factory.ts';
import type { NamespaceShare } from '../fairness/namespace-share.ts';
import { ReadMeter, type ReadHistory } from '../fairness/read-meter.ts';
import type { ReadResult, SourceRequest } from '../hub.ts';
import { scrub, scrubbedLogger } from '../secrets/scrub.ts';
import { createCachedSecret } from '../secrets/secret-cache.ts';
import { createSecretResolver, type ResolvedSettings, type SecretResolver } from '../secrets/secret-resolver.ts';
import { SourceError, toSourceError, type FailureReason } from '../source-error.ts';
import type { Measurement, Source } from '../source.ts';
import { createTotalsCheck } from '../totals-check.ts';

/** A source with its Secrets, deadline, scrubbing and its namespace's share around it. */
export interface Reader {
  /**
   * Never rejects, and settles within the timeout whatever the source does, apart from the time that it is held back.
   * One call at a time.
   */
  read(trigger: ReadResult['trigger']): Promise<ReadResult>;
  close(): Promise<void>;
}

/** What all readers of a hub share. */
export interface ReaderServices extends Omit<SourceContext, 'requester' | 'timeoutMs' | 'conceal'> {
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
// A shorter wait, as when thousands of signals start at once, is not worth a condition.
const THROTTLED_AFTER_MS = 1000;
const NO_PODS = "it reads the target's pods, but this policy has no target whose /scale gives a pod selector";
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

export function createReader(request: SourceRequest, services: ReaderServices, hint?: () => void): Reader {
  const { requester, timeoutMs } = request;
  const name = sourceNameOf(request.spec);
  const checkTotals = createTotalsCheck();
  let secrets: SecretResolver | undefined;
  let resolved: ResolvedSettings | undefined;
  let concealed: string[] = [];
  let opened: Opened | undefined;
  let lastRead: ReadHistory = { failed: false, processorMs: 0 };
  let abandon: (() => void) | undefined;

  function clean(text: string): string {
    return scrub(text, [...(resolved?.secretValues ?? []), ...concealed], request.spec[name]);
  }

  function contextForSource(): SourceContext {
    const { clock, kube, operator, pool, guard, pushed } = services;
    return {
      requester,
      timeoutMs,
      clock,
      kube,
      operator,
      pool,
      guard,
      pushed,
      // Few sources log, and there may be thousands of them.
      get log() {
        return scrubbedLogger(services.log.child({ source: name, ...requester }), clean);
      },
      conceal(secret) {
        if (!concealed.includes(secret)) concealed = [secret, ...concealed].slice(0, MAX_CONCEALED);
      },
    };
  }

  function closeSource(): Promise<void> {
    const closing = opened;
    opened = undefined;
    closing?.stopWatching?.();
    return closeQuietly(closing?.source);
  }

  async function measure(signal: AbortSignal): Promise<Measurement> {
    // An empty selector would match every pod of the namespace.
    if (requester.podSelector === '' && sourceTraits(request.spec).needsPods)
      throw new SourceError('InvalidSettings', NO_PODS);
    secrets ??= secretResolverFor(request, services);
    resolved = await secrets.resolve();
    signal.throwIfAborted();
    // A source that is still busy with a read that timed out is replaced, so that its reads never overlap.
    if (opened?.resolved !== resolved || opened.reading) {
      void closeSource();
      const create = await services.load(name);
      signal.throwIfAborted();
      const source = create(resolved.settings, contextForSource());
      opened = { source, resolved, stopWatching: hint && source.watch?.(hint), reading: false };
    }
    const current = opened;
    current.reading = true;
    try {
      return checkTotals(withFiniteValue(await current.source.read(signal)));
    } finally {
      current.reading = false;
    }
  }

  function failure(error: unknown): ReadResult['error'] {
    const { reason, message } = toSourceError(error);
    if (MAY_BE_A_STALE_SECRET.has(reason)) secrets?.doubt?.();
    return { reason, message: inPlainWords(clean(message)).replace(/\s+/g, ' ').slice(0, MAX_MESSAGE_LENGTH) };
  }

  async function readIn(meter: ReadMeter, trigger: ReadResult['trigger']): Promise<ReadResult> {
    const { clock } = services;
    const controller = new AbortController();
    const { promise, resolve, reject } = Promise.withResolvers<Measurement>();
    let startedAtMs = clock.now();
    let cancelTimeout: (() => void) | undefined;
    abandon = () => {
      const timeout = new SourceError('SourceTimeout', `${name} gave no answer within ${String(timeoutMs)} ms`);
      if (cancelTimeout) reject(timeout);
      controller.abort(timeout);
    };
    try {
      const waiting = meter.start(controller.signal);
      if (waiting) startedAtMs = await waiting.then(() => clock.now());
      let excusedMs = meter.pausedMs();
      const expire = (): void => {
        const owedMs = meter.pausedMs() - excusedMs;
        excusedMs += owedMs;
        if (owedMs > 0) cancelTimeout = clock.after(owedMs, expire);
        else abandon?.();
      };
      cancelTimeout = clock.after(timeoutMs, expire);
      meter.run(measure, controller.signal).then(resolve, reject);
      return { measurement: await promise, trigger, startedAtMs, finishedAtMs: clock.now() };
    } catch (error) {
      meter.spent.failed = true;
      return { error: failure(error), trigger, startedAtMs, finishedAtMs: clock.now() };
    } finally {
      abandon = undefined;
      if (cancelTimeout) meter.end();
      cancelTimeout?.();
    }
  }

  return {
    async read(trigger) {
      const meter = new ReadMeter(services.shareOf(requester.namespace), services.clock, lastRead);
      lastRead = meter.spent;
      const result = await readIn(meter, trigger);
      if (meter.heldMs() >= Math.min(THROTTLED_AFTER_MS, request.intervalMs)) result.throttled = true;
      return result;
    },
    close() {
      abandon?.();
      secrets?.close?.();
      return closeSource();
    },
  };
}
