import { toolPath } from '@tideline/tools/toolchain';
import { freePort, isListening } from './ports.ts';
import { answersOk, startServer, type Server } from './server.ts';

export interface Span {
  id: string;
  parentId: string | undefined;
  service: string;
  name: string;
  tags: Record<string, unknown>;
}

export interface Trace {
  id: string;
  spans: Span[];
}

export interface Jaeger extends Server {
  /** The web interface and the query API. */
  url: string;
  zipkinUrl: string;
  /** Makes a service export its spans here. This Jaeger is older than OTLP. */
  env: Record<string, string>;
  trace(id: string): Promise<Trace | undefined>;
  traces(service: string): Promise<Trace[]>;
}

interface QueriedTrace {
  traceID: string;
  processes: Record<string, { serviceName: string }>;
  spans: {
    spanID: string;
    processID: string;
    operationName: string;
    references: { refType: string; spanID: string }[] | null;
    tags: { key: string; value: unknown }[] | null;
  }[];
}

async function query(url: string): Promise<Trace[]> {
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
  const { data } = (await response.json()) as { data: QueriedTrace[] | null };
  return (data ?? []).map((trace) => ({
    id: trace.traceID,
    spans: trace.spans.map((span) => ({
      id: span.spanID,
      parentId: span.references?.find(({ refType }) => refType === 'CHILD_OF')?.spanID,
      service: trace.processes[span.processID]?.serviceName ?? '',
      name: span.operationName,
      tags: Object.fromEntries((span.tags ?? []).map(({ key, value }) => [key, value])),
    })),
  }));
}

/** `host` is where it takes spans. */
export async function startJaeger({ host = '127.0.0.1' } = {}): Promise<Jaeger> {
  const [queryPort, zipkinPort] = [await freePort(), await freePort()];
  const ports = {
    'query.http-server.host-port': queryPort,
    'query.grpc-server.host-port': await freePort(),
    'collector.grpc-server.host-port': await freePort(),
    'collector.http-server.host-port': 0,
    'admin.http.host-port': 0,
    'http-server.host-port': 0,
    'processor.jaeger-binary.server-host-port': 0,
    'processor.jaeger-compact.server-host-port': 0,
    'processor.zipkin-compact.server-host-port': 0,
  };
  const args = Object.entries(ports).map(([flag, port]) => `--${flag}=127.0.0.1:${port}`);
  args.push(`--collector.zipkin.host-port=${host}:${zipkinPort}`);
  const url = `http://127.0.0.1:${queryPort}`;
  const server = await startServer(await toolPath('jaeger-all-in-one'), [...args, '--memory.max-traces=20000'], {
    env: { JAEGER_DISABLED: 'true' },
    ready: async () => (await isListening(zipkinPort, host)) && answersOk(`${url}/api/services`),
  });
  const zipkinUrl = `http://${host}:${zipkinPort}/api/v2/spans`;
  return Object.assign(server, {
    url,
    zipkinUrl,
    env: { OTEL_TRACES_EXPORTER: 'zipkin', OTEL_EXPORTER_ZIPKIN_ENDPOINT: zipkinUrl, OTEL_BSP_SCHEDULE_DELAY: '200' },
    trace: async (id: string) => (await query(`${url}/api/traces/${id}`))[0],
    traces: (service: string) => query(`${url}/api/traces?limit=200&service=${encodeURIComponent(service)}`),
  });
}
