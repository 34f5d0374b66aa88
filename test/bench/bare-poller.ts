// node bare-poller.ts ORIGIN COUNT: the least that a Node program can do to ask COUNT queries every second.
import { Agent, get } from 'node:http';

const TICK_MS = 10;
const [origin = '', count = ''] = process.argv.slice(2);
const { hostname, port } = new URL(origin);
const agent = new Agent({ keepAlive: true });
const values = new Float64Array(Number(count));
const underWay = new Set<number>();

function ask(index: number): void {
  if (underWay.has(index)) return;
  underWay.add(index);
  const path = `/api/v1/query?query=${encodeURIComponent(`sum(waiting{queue="w${index}"})`)}`;
  get({ hostname, port, path, agent }, (response) => {
    let text = '';
    response.setEncoding('utf8');
    response.on('data', (chunk: string) => (text += chunk));
    response.on('end', () => {
      const { data } = JSON.parse(text) as { data: { result: [{ value: [number, string] }] } };
      values[index] = Number(data.result[0].value[1]);
    });
  })
    .on('error', () => undefined)
    .on('close', () => underWay.delete(index));
}

const startMs = performance.now();
let asked = 0;
setInterval(() => {
  const due = ((performance.now() - startMs) / 1000) * values.length;
  while (asked < due) ask(asked++ % values.length);
}, TICK_MS);
