import { METRICS_BY_EXPORTER } from '@tideline/telemetry';
import { code, page, prose, table } from './markdown.ts';

const INTRODUCTION = `Each process serves \`/metrics\` on [\`--metrics-port\`](commands.md). Every series also has the label
\`otel_scope_name\`, which tells the services of \`tideline run\` apart. Counters and histograms appear with their first
event. Histograms have buckets from 1 ms to 10 s.`;

export function metricsReference(): Map<string, string> {
  const sections = Object.entries(METRICS_BY_EXPORTER).flatMap(([exporter, metrics]) => [
    `## ${exporter}`,
    table(
      ['Metric', 'Type', 'Labels', 'Meaning'],
      Object.entries(metrics).map(([name, { type, labels, help }]) => [
        code(name),
        type,
        labels.map(code).join(', '),
        prose(help),
      ]),
    ),
  ]);
  const text = page('Metrics', 'libs/telemetry/src/metric-catalog.ts', [INTRODUCTION, ...sections]);
  return new Map([['docs/reference/metrics.md', text]]);
}
