export interface Gauge {
  label: string;
  value: number;
  /** The value that fills the bar. */
  full: number;
  colour: 'yellow' | 'cyan' | 'green' | 'magenta';
}

export interface View {
  /** A line that stays. */
  say(line: string): void;
  /** The present state, and a few lines about it. */
  show(gauges: Gauge[], notes: string[]): void;
  close(): void;
}

/** For pipes and logs: a line a second, while anything changes. */
export function createPlainView(out: NodeJS.WritableStream): View {
  const say = (line: string): void => void out.write(`${line}\n`);
  let last = { line: '', atMs: -Infinity };
  let latest = '';
  function flush(): void {
    if (latest === last.line) return;
    last = { line: latest, atMs: performance.now() };
    say(latest);
  }
  return {
    say(line) {
      flush();
      say(line);
    },
    show(gauges) {
      latest = gauges
        .map(({ label, value }) => `  ${label} ${String(value).padEnd(4)}`)
        .join('')
        .trimEnd();
      if (performance.now() - last.atMs >= 1000) flush();
    },
    close: flush,
  };
}
