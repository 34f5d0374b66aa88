import { selectionOf } from '../client/policy-kinds.ts';
import { UsageError, type CliContext } from '../context.ts';
import type { ClientFlags } from '../options/client-flags.ts';
import { instantOf } from '../options/time-flags.ts';
import { jsonText, writeLines } from '../terminal/plain-text.ts';
import { explanationLines, traceIdOf } from './explanation.ts';
import { openInspector, type Detail } from './inspector.ts';

export interface ExplainFlags extends ClientFlags {
  at?: string;
  jaegerUrl?: string;
  json?: boolean;
}

async function detailOf(name: string, flags: ExplainFlags, context: CliContext): Promise<Detail> {
  const selection = selectionOf(name, '');
  if (flags.at === undefined) {
    const inspector = await openInspector(flags, context);
    return inspector.get({ ...selection, namespace: inspector.namespace });
  }
  const atMs = instantOf('--at', flags.at, context.clock.now());
  if (atMs > context.clock.now()) throw new UsageError('--at must lie in the past');
  const [{ withPast }, { detailAt }] = await Promise.all([
    import('../history/past.ts'),
    import('../history/moment.ts'),
  ]);
  return withPast(flags, context, (past) => detailAt(past, name, atMs));
}

export async function explain(name: string, flags: ExplainFlags, context: CliContext): Promise<void> {
  const detail = await detailOf(name, flags, context);
  const traceId = traceIdOf(detail);
  const jaeger = flags.jaegerUrl;
  const linked = {
    ...detail,
    traceUrl: jaeger && traceId ? `${jaeger}/trace/${encodeURIComponent(traceId)}` : undefined,
  };
  if (detail.warning) writeLines(context.stderr, [`warning: ${detail.warning}`]);
  if (flags.json) context.stdout.write(jsonText(linked));
  else writeLines(context.stdout, explanationLines(linked, detail.atMs ?? context.clock.now()));
}
