import type { SourceSettings } from '@tideline/api/sources';
import { openPrometheusClient } from '../cloud/managed-prometheus.ts';
import type { SourceFactory } from '../factory.ts';
import { expectOk, jsonOf, placeOf, urlUnder, type HttpReply, type HttpRequest } from '../http-client/index.ts';
import { parseSample } from '../http/prometheus-text.ts';
import { SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';

type Settings = SourceSettings<'prometheus'>;

export interface Envelope {
  status?: string;
  /** Google's is an object. */
  error?: string | { status?: unknown; message?: unknown } | null;
  warnings?: unknown;
  /** VictoriaMetrics says so when some of its stores did not answer. */
  isPartial?: boolean;
  data?: { resultType?: string; result?: unknown };
}

// Proxies commonly refuse a request line over 8 KiB.
const LONGEST_GET_URL = 6000;
const MAX_REPLY_BYTES = 1024 * 1024;
// Prometheus would compress even one sample, which costs both ends more than the rest of the exchange.
const UNCOMPRESSED = { 'accept-encoding': 'identity' };

// Remarks on the query itself, as opposed to errors in fetching its data.
const ANNOTATION = /^(PromQL (warning|info)|\d+ more (\w+ )?annotations omitted)/;

function problemOf({ status, error }: Envelope): string | undefined {
  if (typeof error === 'string') return status === 'error' ? error : undefined;
  const isGoogles = error?.status === 'INVALID_ARGUMENT';
  return isGoogles && typeof error.message === 'string' ? error.message : undefined;
}

/** A warning means that a store or a remote read failed, and the result is from the data that was left. */
function checkWhole({ isPartial, warnings }: Envelope): void {
  const failure = Array.isArray(warnings) ? warnings.map(String).find((text) => !ANNOTATION.test(text)) : undefined;
  if (!isPartial && failure === undefined) return;
  const cause = failure === undefined ? '' : `: ${failure.slice(0, 300)}`;
  throw new SourceError('QueryFailed', `the server could only give a partial result${cause}`);
}

function envelopeOf(reply: HttpReply): Envelope {
  if (!reply.headers['content-type']?.includes('json')) expectOk(reply);
  const envelope = (jsonOf(reply) ?? {}) as Envelope;
  expectOk(reply, problemOf(envelope));
  if (envelope.status === 'success') return envelope;
  throw new SourceError('InvalidReply', `${placeOf(reply.url)} is not a Prometheus query API`);
}

/** The `[time, text]` pair of the one sample, or nothing. */
function sampleOf({ resultType, result }: NonNullable<Envelope['data']>): unknown {
  if (resultType === 'scalar') return result;
  if (resultType !== 'vector') {
    throw new SourceError('QueryFailed', 'the query must give a scalar or an instant vector, not a range or a string');
  }
  const series = (result ?? []) as { value?: unknown }[];
  if (series.length > 1) {
    throw new SourceError('QueryFailed', `the query gives ${String(series.length)} series; wrap it in sum() or max()`);
  }
  return series[0] && (series[0].value ?? []);
}

export function measurementOf(envelope: Envelope): Measurement {
  const sample = sampleOf(envelope.data ?? {});
  if (sample === undefined) return {};
  const value = Array.isArray(sample) ? parseSample(String(sample[1])) : undefined;
  if (value === undefined) {
    throw new SourceError('QueryFailed', 'the result is not a number; reduce a histogram with histogram_count()');
  }
  return Number.isFinite(value) ? { value } : {};
}

function requestFor({ url: server, query }: Settings, given: Record<string, string>): Omit<HttpRequest, 'signal'> {
  const parameters = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ''));
  const base = server.replace(/\/api\/v1(\/query)?\/?(?=\?|$)/, '');
  const url = urlUnder(base, '/api/v1/query', { ...parameters, query });
  if (url.href.length <= LONGEST_GET_URL) return { url, maxBytes: MAX_REPLY_BYTES, headers: UNCOMPRESSED };
  return {
    url: urlUnder(base, '/api/v1/query', parameters),
    maxBytes: MAX_REPLY_BYTES,
    method: 'POST',
    headers: { ...UNCOMPRESSED, 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams({ query }).toString(),
  };
}

export const createPrometheusSource: SourceFactory<'prometheus'> = (settings, context) => {
  const { parameters = {} } = settings;
  // Thanos leaves out the stores that are down unless it is told not to. Most servers ignore the parameter.
  let request = requestFor(settings, { partial_response: 'false', ...parameters });
  let mayDropParameter = parameters.partial_response === undefined;
  const client = openPrometheusClient(settings, context);

  // Google refuses any parameter that it does not know.
  async function askPlainly(signal: AbortSignal): Promise<HttpReply> {
    const plain = requestFor(settings, parameters);
    const reply = await client.request({ ...plain, signal });
    if (reply.status === 200) request = plain;
    return reply;
  }

  return {
    async read(signal) {
      const { url, method, headers, body, maxBytes } = request;
      let reply = await client.request({ url, method, headers, body, maxBytes, signal });
      if (reply.status === 400 && mayDropParameter) reply = await askPlainly(signal);
      if (reply.status === 200) mayDropParameter = false;
      const envelope = envelopeOf(reply);
      if (parameters.partial_response !== 'true') checkWhole(envelope);
      return measurementOf(envelope);
    },
    close: client.close,
  };
};
