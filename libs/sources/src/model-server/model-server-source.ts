import { setMaxListeners } from 'node:events';
import { mapLimited, sleep } from '@tideline/timing';
import type { SourceFactory } from '../factory.ts';
import { expectOk, openHttpClient } from '../http-client/index.ts';
import { watchEndpoints } from '../http/endpoints.ts';
import { createRunningTotal } from '../running-total.ts';
import { SourceError, toSourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';
import { ENGINES, loadOf, type EngineLoad } from './engines.ts';

interface Scrape extends EngineLoad {
  /** Monotonic. */
  readMs: number;
  unused: boolean;
}

interface PodLoad extends Scrape {
  pod: string;
  running: number;
  /** For how many reads in a row it has had a queue, and a batch that did not grow. */
  queuedReads: number;
}

const CONCURRENT_PODS = 32;
const MAX_PAGE_BYTES = 2 * 1024 * 1024;
const UNUSED: EngineLoad = { running: 0, waiting: 0, finishedTotal: 0 };
// The shortest time over which a rate of running time is taken.
const SHORTEST_SPAN_MS = 500;
const BATCH_GROWTH = 1.1;
const LONG_QUEUE = 5;

/** By Little's law, the mean number of running requests is the running time that they finish in each unit of time. */
function meanRunning(before: Scrape, now: Scrape): number {
  const ranMs = (now.ranMsTotal ?? 0) - (before.ranMsTotal ?? 0);
  return Math.ceil((100 * Math.max(0, ranMs)) / (now.readMs - before.readMs)) / 100;
}

function queuedReadsOf(running: number, waiting: number, before: PodLoad | undefined): number {
  if (waiting === 0 || running === 0) return 0;
  return before && running <= before.running * BATCH_GROWTH ? before.queuedReads + 1 : 1;
}

/** Engines also queue for a moment with room to spare, while they prefill. So a short queue has to last longer. */
function isFull({ running, waiting, queuedReads }: PodLoad): boolean {
  return queuedReads >= (waiting >= Math.min(LONG_QUEUE, running / 2) ? 2 : 4);
}

const sum = (pods: PodLoad[], of: (pod: PodLoad) => number): number => pods.reduce((all, pod) => all + of(pod), 0);
const requestsOf = ({ running, waiting }: PodLoad): number => running + waiting;

function measurementOf(pods: PodLoad[], completionsTotal: number): Measurement {
  const full = pods.filter(isFull);
  return {
    value: sum(pods, requestsOf),
    inProgress: sum(pods, ({ running }) => running),
    completionsTotal,
    batches: {
      largest: Math.max(...pods.map(({ running }) => running)),
      full: full.length > 0 ? sum(full, ({ running }) => running) / full.length : undefined,
      podsWithoutQueue: pods.filter(({ waiting }) => waiting === 0).length,
    },
    busyPods: pods
      .filter((pod) => requestsOf(pod) > 0)
      .sort((a, b) => requestsOf(b) - requestsOf(a) || a.pod.localeCompare(b.pod))
      .map(({ pod }) => pod),
  };
}

export const createModelServerSource: SourceFactory<'modelServer'> = (settings, context) => {
  const { clock } = context;
  const { engine, portName, port = portName ? undefined : ENGINES[engine].port, path = '/metrics', tls } = settings;
  const endpoints = watchEndpoints({ port, portName, path, scheme: tls ? 'https' : 'http' }, context);
  // Pods are in the cluster, wherever the operator's proxy is.
  const client = openHttpClient(settings, { ...context, guard: { ...context.guard, proxyFor: undefined } });
  const completions = createRunningTotal();
  let last = new Map<string, PodLoad>();

  async function scrape(url: string, before: Scrape | undefined, signal: AbortSignal): Promise<Scrape> {
    const headers = { accept: 'text/plain, */*' };
    const { text } = expectOk(await client.request({ url, headers, maxBytes: MAX_PAGE_BYTES, signal }));
    const load = loadOf(text, settings, before?.unused === false);
    return { ...(load ?? UNUSED), unused: !load, readMs: clock.monotonic() };
  }

  async function readPod(pod: string, url: string, signal: AbortSignal): Promise<PodLoad> {
    const known = last.get(pod);
    let [before, now]: [Scrape | undefined, Scrape] = [known, await scrape(url, known, signal)];
    if (now.running === undefined && (!before || now.readMs - before.readMs < SHORTEST_SPAN_MS)) {
      await sleep(clock, SHORTEST_SPAN_MS, signal);
      [before, now] = [before ?? now, await scrape(url, now, signal)];
    }
    const running = now.running ?? meanRunning(before ?? now, now);
    return { ...now, pod, running, queuedReads: queuedReadsOf(running, now.waiting, known) };
  }

  return {
    async read(signal) {
      setMaxListeners(2 * CONCURRENT_PODS, signal);
      const pods = await mapLimited(await endpoints.current(signal), CONCURRENT_PODS, ({ pod, url }) =>
        readPod(pod, url, signal).catch((error: unknown) => {
          const { reason, message } = toSourceError(error);
          throw new SourceError(reason, `pod ${pod}: ${message}`);
        }),
      );
      last = new Map(pods.map((load) => [load.pod, load]));
      const finished = completions(new Map(pods.map(({ pod, finishedTotal }) => [pod, finishedTotal])));
      return pods.length === 0 ? {} : measurementOf(pods, finished);
    },
    watch: (hint) => endpoints.onPresence(hint),
    close() {
      endpoints.close();
      client.close();
    },
  };
};
