import { selectionOf } from '../client/policy-kinds.ts';
import type { CliContext } from '../context.ts';
import type { ClientFlags } from '../options/client-flags.ts';
import { jsonText, writeLines } from '../terminal/plain-text.ts';
import { explanationLines, traceIdOf } from './explanation.ts';
import { openInspector } from './inspector.ts';

export interface ExplainFlags extends ClientFlags {
  jaegerUrl?: string;
  json?: boolean;
}

export async function explain(name: string, flags: ExplainFlags, context: CliContext): Promise<void> {
  const selection = selectionOf(name, '');
  const inspector = await openInspector(flags, context);
  const detail = await inspector.get({ ...selection, namespace: inspector.namespace });
  const traceId = traceIdOf(detail);
  const jaeger = flags.jaegerUrl?.replace(/\/+$/, '');
  const linked = {
    ...detail,
    traceUrl: jaeger && traceId ? `${jaeger}/trace/${encodeURIComponent(traceId)}` : undefined,
  };
  if (detail.warning) writeLines(context.stderr, [`warning: ${detail.warning}`]);
  if (flags.json) context.stdout.write(jsonText(linked));
  else writeLines(context.stdout, explanationLines(linked, context.clock.now()));
}
