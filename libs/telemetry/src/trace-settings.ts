import { unescape } from 'node:querystring';
import type { BatchSpanProcessorOptions } from '@opentelemetry/sdk-trace';
import type { Environment } from './telemetry.ts';

const EXPORTERS = ['otlp', 'zipkin', 'console', 'none'] as const;
const PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'] as const;

export interface ExporterSettings {
  kind: (typeof PROTOCOLS)[number] | 'zipkin' | 'console';
  /** Absent means the exporter's own default. */
  url?: string | undefined;
  headers?: Record<string, string>;
}

export interface TraceSettings {
  exporters: ExporterSettings[];
  resource: Record<string, string>;
  batch: Omit<BatchSpanProcessorOptions, 'exporter'>;
}

/** Reads the standard OTEL_* variables. Unlike the SDK, it exports nothing until an exporter or endpoint is set. */
export function readTraceSettings(environment: Environment): TraceSettings {
  // The specification treats an empty variable as an absent one.
  const env = Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  ) as Environment;
  const resource = readPairs(env, 'OTEL_RESOURCE_ATTRIBUTES');
  if (env.OTEL_SERVICE_NAME) resource['service.name'] = env.OTEL_SERVICE_NAME;
  return {
    exporters: env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' ? [] : readExporters(env),
    resource,
    batch: {
      scheduledDelayMillis: readCount(env, 'OTEL_BSP_SCHEDULE_DELAY') ?? 1000,
      exportTimeoutMillis: readCount(env, 'OTEL_BSP_EXPORT_TIMEOUT') ?? 30_000,
      maxQueueSize: readCount(env, 'OTEL_BSP_MAX_QUEUE_SIZE') ?? 8192,
      maxExportBatchSize: readCount(env, 'OTEL_BSP_MAX_EXPORT_BATCH_SIZE') ?? 512,
    },
  };
}

function readExporters(env: Environment): ExporterSettings[] {
  const hasEndpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const names = (env.OTEL_TRACES_EXPORTER ?? (hasEndpoint ? 'otlp' : 'none')).split(',');
  return names.flatMap((name): ExporterSettings[] => {
    const kind = choose('OTEL_TRACES_EXPORTER', name, EXPORTERS);
    if (kind === 'none') return [];
    if (kind === 'otlp') return [readOtlp(env)];
    return [kind === 'zipkin' ? { kind, url: readUrl(env, 'OTEL_EXPORTER_ZIPKIN_ENDPOINT') } : { kind }];
  });
}

function readOtlp(env: Environment): ExporterSettings {
  const variable = (setting: string): string =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${setting}`]
      ? `OTEL_EXPORTER_OTLP_TRACES_${setting}`
      : `OTEL_EXPORTER_OTLP_${setting}`;
  const kind = choose(variable('PROTOCOL'), env[variable('PROTOCOL')] ?? 'http/protobuf', PROTOCOLS);
  const headers = {
    ...readPairs(env, 'OTEL_EXPORTER_OTLP_HEADERS'),
    ...readPairs(env, 'OTEL_EXPORTER_OTLP_TRACES_HEADERS'),
  };
  if (kind === 'grpc') return { kind, headers, url: env[variable('ENDPOINT')] };
  const url =
    readUrl(env, 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ??
    readUrl(env, 'OTEL_EXPORTER_OTLP_ENDPOINT')?.replace(/\/?$/, '/v1/traces');
  return { kind, headers, url };
}

function choose<T extends string>(variable: string, value: string, choices: readonly T[]): T {
  const choice = choices.find((each) => each === value.trim().toLowerCase());
  if (!choice) throw new Error(`${variable}: "${value}" is not supported; use one of ${choices.join(', ')}`);
  return choice;
}

function readUrl(env: Environment, variable: string): string | undefined {
  const value = env[variable];
  if (value === undefined || (/^https?:\/\//i.test(value) && URL.canParse(value))) return value;
  throw new Error(`${variable}: must be a URL that starts with http:// or https://`);
}

function readCount(env: Environment, variable: string): number | undefined {
  const value = env[variable];
  if (value === undefined) return undefined;
  if (!/^\d{1,9}$/.test(value)) throw new Error(`${variable}: "${value}" must be a whole number`);
  return Number(value);
}

function readPairs(env: Environment, variable: string): Record<string, string> {
  const pairs = (env[variable] ?? '').split(',').filter((pair) => pair.trim());
  const entries = pairs.map((pair): [string, string] => {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    // The text is not quoted, because headers hold credentials.
    if (!key) throw new Error(`${variable}: must be key=value pairs, separated by commas`);
    return [unescape(key.trim()), unescape(value.trim())];
  });
  return Object.fromEntries(entries);
}
