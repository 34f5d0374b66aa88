import type { Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import { errorMessage } from '@tideline/telemetry';
import { sleep } from '@tideline/timing';
import { kindNamed, POLICY_KINDS } from '../client/policy-kinds.ts';
import type { CliContext } from '../context.ts';
import type { ClientFlags } from '../options/client-flags.ts';
import { jsonText, plainText, writeLines } from '../terminal/plain-text.ts';
import { tableLines } from '../terminal/table.ts';
import { openInspector, type Overview } from './inspector.ts';
import { statusHeader, statusRow } from './status-table.ts';

export interface StatusFlags extends ClientFlags {
  allNamespaces?: boolean;
  watch?: boolean;
  json?: boolean;
}

interface Display {
  context: CliContext;
  /** Empty for all. */
  namespace: string;
  json: boolean;
}

const CLEAR_SCREEN = '\x1b[H\x1b[2J';
const SHORTEST_PAUSE_MS = 1000;
// Keeps a watch of thousands of policies from occupying the observer.
const PAUSE_MS_PER_POLICY = 2;

function linesOf(policies: Plain<PolicyView>[], { context, namespace }: Display): string[] {
  const rows = policies.map((view) => statusRow(view, !namespace, context.clock.now()));
  return tableLines([statusHeader(!namespace), ...rows]);
}

function warningsOf({ warning, policies }: Overview, { namespace }: Display): string[] {
  const none = `No policies${namespace && ` in namespace "${namespace}"; -A shows all namespaces`}.`;
  return [...(warning ? [`warning: ${warning}`] : []), ...(policies.length === 0 ? [none] : [])];
}

function printOnce(overview: Overview, display: Display): void {
  const { stdout, stderr } = display.context;
  writeLines(stderr, warningsOf(overview, display));
  if (display.json) stdout.write(jsonText(overview));
  else if (overview.policies.length > 0) writeLines(stdout, linesOf(overview.policies, display));
}

function redraw(overview: Overview, display: Display): void {
  const { stdout } = display.context;
  const warnings = warningsOf(overview, display).map(plainText);
  const table = linesOf(overview.policies, display).map((line) => line.slice(0, stdout.columns || undefined));
  const room = Math.max(2, (stdout.rows || Infinity) - 2 - 3 * warnings.length);
  const more = table.length > room ? [`and ${String(table.length - room)} more`] : [];
  stdout.write(`${CLEAR_SCREEN}${[...warnings, ...table.slice(0, room), ...more].join('\n')}\n`);
}

/** For a pipe: a line for each policy whose row has changed, as `kubectl get --watch` prints. */
function createChangePrinter(display: Display): (overview: Overview) => void {
  const { stdout, stderr } = display.context;
  let shown: Map<string | undefined, string> | undefined;
  let warned = '';
  return (overview) => {
    const { live, policies } = overview;
    const warnings = warningsOf(overview, display);
    if (warnings.join() !== warned) writeLines(stderr, warnings);
    warned = warnings.join();
    // Rows as of a fixed time, so that a countdown is not a change.
    const rows = new Map(policies.map((view) => [view.policy?.uid, statusRow(view, true, 0).join()]));
    const changed = policies.map(({ policy }) => shown?.get(policy?.uid) !== rows.get(policy?.uid));
    if (display.json) {
      for (const policy of policies.filter((_, index) => changed[index])) stdout.write(jsonText({ live, policy }, 0));
    } else {
      writeLines(
        stdout,
        linesOf(policies, display).filter((_, line) => (line === 0 ? !shown : changed[line - 1])),
      );
    }
    shown = rows;
  };
}

export async function showStatus(kind: string | undefined, flags: StatusFlags, context: CliContext): Promise<void> {
  const kinds = kind === undefined ? POLICY_KINDS : [kindNamed(kind)];
  const inspector = await openInspector(flags, context);
  const namespace = flags.allNamespaces ? '' : inspector.namespace;
  const display = { context, namespace, json: flags.json ?? false };
  let overview = await inspector.list({ namespace, kinds });
  if (!flags.watch) {
    printOnce(overview, display);
    return;
  }

  const printChanges = createChangePrinter(display);
  // Values change without any decision, so this asks again rather than following WatchDecisions. Ctrl-C ends it.
  for (;;) {
    if (context.stdout.isTTY && !display.json) redraw(overview, display);
    else printChanges(overview);
    const { policies } = overview;
    await sleep(context.clock, Math.max(SHORTEST_PAUSE_MS, PAUSE_MS_PER_POLICY * policies.length));
    overview = await inspector
      .list({ namespace, kinds })
      .catch((error: unknown) => ({ live: false, policies, warning: `no longer up to date: ${errorMessage(error)}` }));
  }
}
