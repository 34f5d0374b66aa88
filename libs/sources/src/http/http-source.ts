import { setMaxListeners } from 'node:events';
import type { Clock } from '@tideline/timing';
import { mapLimited } from '@tideline/timing';
import type { SourceFactory } from '../factory.ts';
import { expectOk, openHttpClient } from '../http-client/index.ts';
import { SourceError, toSourceError } from '../source-error.ts';
import { createCombiner, type PodFigures } from './combine.ts';
import { watchEndpoints, type Endpoint, type Endpoints } from './endpoints.ts';
import { createFigureReader } from './figure-reader.ts';
import type { Figures } from './figures.ts';

type Fetch = (url: string, signal: AbortSignal) => Promise<Figures>;

const CONCURRENT_PODS = 32;
// A pod on a lost node never answers, and must not use up the time of the whole read.
const UNREADY_TIMEOUT_MS = 1000;

async function readUnready(url: string, fetch: Fetch, clock: Clock, signal: AbortSignal): Promise<Figures | undefined> {
  const late = new AbortController();
  const cancel = clock.after(UNREADY_TIMEOUT_MS, () => {
    late.abort();
  });
  const figures = await fetch(url, AbortSignal.any([signal, late.signal])).catch(() => undefined);
  cancel();
  signal.throwIfAborted();
  return figures?.value === undefined ? undefined : figures;
}

/** Gives undefined for an unready pod that does not answer. */
function readPods(
  endpoints: Endpoint[],
  fetch: Fetch,
  clock: Clock,
  signal: AbortSignal,
): Promise<(PodFigures | undefined)[]> {
  setMaxListeners(2 * CONCURRENT_PODS, signal);
  const readPod = async ({ pod, url, unready }: Endpoint): Promise<PodFigures | undefined> => {
    try {
      const figures = await (unready ? readUnready(url, fetch, clock, signal) : fetch(url, signal));
      return figures && { pod, ...figures };
    } catch (error) {
      const { reason, message } = toSourceError(error);
      throw new SourceError(reason, `pod ${pod}: ${message}`);
    }
  };
  return mapLimited(endpoints, CONCURRENT_PODS, readPod);
}

export const createHttpSource: SourceFactory<'http'> = (settings, context) => {
  const { url = '', pods } = settings;
  // Pods are in the cluster, wherever the operator's proxy is.
  const guard = pods ? { ...context.guard, proxyFor: undefined } : context.guard;
  const client = openHttpClient(settings, { ...context, guard });
  const figures = createFigureReader(settings, context);
  const request = { headers: { accept: figures.accept }, maxBytes: figures.maxBytes };
  const fetch: Fetch = async (from, signal) =>
    figures.read(expectOk(await client.request({ ...request, url: from, signal })), signal);
  const close = (): void => {
    figures.close();
    client.close();
  };

  if (!pods) {
    return {
      async read(signal) {
        const { busy: _, ...measurement } = await fetch(url, signal);
        return measurement.value === undefined ? {} : measurement;
      },
      close,
    };
  }

  const combine = createCombiner(pods.aggregate);
  let endpoints: Endpoints;
  try {
    endpoints = watchEndpoints(pods, context);
  } catch (error) {
    close();
    throw error;
  }
  return {
    async read(signal) {
      const asked = await endpoints.current(signal);
      const answers = await readPods(asked, fetch, context.clock, signal);
      const measurement = combine(answers.filter((figures) => figures !== undefined));
      const silentPods = asked.flatMap(({ pod }, index) => (answers[index] ? [] : pod));
      return silentPods.length > 0 ? { ...measurement, silentPods } : measurement;
    },
    watch: (hint) => endpoints.onPresence(hint),
    close() {
      endpoints.close();
      close();
    },
  };
};
