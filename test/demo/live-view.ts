import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import type { Gauge, View } from './view.ts';

const levels = ' ▁▂▃▄▅▆▇█';
const chartRows = 3;
const labelWidth = 16;
const sampleEveryMs = 500;

/** One row of an area chart; row 0 is the lowest. Any value above zero shows. */
function chartRow(history: number[], full: number, row: number): string {
  const eighths = (value: number): number => Math.ceil((value / full) * chartRows * 8) - row * 8;
  return history.map((value) => levels[Math.min(8, Math.max(0, eighths(value)))]).join('');
}

function chart({ label, value, full, colour }: Gauge, history: number[], width: number): string[] {
  const heading = `  ${label.padEnd(labelWidth - 7)}${String(value).padStart(4)} `;
  return Array.from({ length: chartRows }, (_, index) => {
    const row = chartRows - 1 - index;
    const area = chartRow(history.slice(-width), full, row).padStart(width);
    const left = row === 0 ? styleText('bold', heading) : ' '.repeat(labelWidth);
    return left + styleText('dim', row === 0 ? '└' : '│') + styleText(colour, area);
  });
}

/** For terminals: scrolling charts that are redrawn in place, below the lines that stay. */
export function createLiveView(out: WriteStream): View {
  const histories = new Map<string, number[]>();
  let sampledMs = -Infinity;
  let frame: string[] = [];
  let closed = false;

  function draw(next: string[], above = ''): void {
    if (closed) return;
    const toTop = frame.length > 0 ? `\r\x1b[${frame.length}A` : '\r';
    // A frame taller than the terminal could not be drawn over. Long lines are cut, with wrapping off.
    frame = next.slice(0, (out.rows || 24) - 1);
    out.write(`${toTop}\x1b[J${above}\x1b[?7l${frame.map((line) => `${line}\n`).join('')}\x1b[?7h`);
  }

  function sample(gauges: Gauge[]): void {
    if (performance.now() - sampledMs < sampleEveryMs) return;
    sampledMs = performance.now();
    for (const { label, value } of gauges) histories.set(label, [...(histories.get(label) ?? []), value].slice(-200));
  }

  return {
    say: (line) => draw(frame, `${line}\n`),
    show(gauges, notes) {
      sample(gauges);
      const width = Math.max(10, Math.min(120, (out.columns || 80) - labelWidth - 3));
      const charts = gauges.flatMap((gauge) => chart(gauge, histories.get(gauge.label) ?? [], width));
      draw(['', ...charts, '', ...notes.map((note) => `  ${note}`)]);
    },
    close() {
      closed = true;
    },
  };
}
