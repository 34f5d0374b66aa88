import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { startProcess, type Tideline } from '../stack/index.ts';
import { openFleet, untilQuiet } from './fleet.ts';
import { MODES, withRig, withTideline } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { cpuSeconds, pidsOf, residentMiB, total } from './usage.ts';

const LOAD = 3;
const WARM_UP_MS = 10_000;
const BARE_POLLER = fileURLToPath(import.meta.resolve('./bare-poller.ts'));
const VALUES = {
  Steady: (): number => LOAD,
  'New at each read': (): number => LOAD - 0.9 * Math.random(),
};

interface QueryApi {
  origin: string;
  answered(): number;
  close(): void;
}

/**
 * Answers as Prometheus does, which compresses even the smallest reply for a client that accepts it. It does without
 * an HTTP parser, to leave the cores to the two clients: each of their requests arrives in one piece.
 */
async function serveQueries(value: () => number): Promise<QueryApi> {
  let answered = 0;
  function replyTo(request: Buffer): Buffer {
    answered++;
    const result = [{ metric: {}, value: [Date.now() / 1000, String(value())] }];
    const text = JSON.stringify({ status: 'success', data: { resultType: 'vector', result } });
    const [body, encoding] = request.includes('gzip')
      ? [gzipSync(text), 'Content-Encoding: gzip\r\n']
      : [Buffer.from(text), ''];
    const head = `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nVary: Origin\r\nDate: ${new Date().toUTCString()}\r\n`;
    return Buffer.concat([Buffer.from(`${head}${encoding}Content-Length: ${body.length}\r\n\r\n`), body]);
  }
  const server = createServer({ noDelay: true }, (socket) => {
    socket.on('data', (request: Buffer) => socket.write(replyTo(request))).on('error', () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    answered: () => answered,
    close: () => server.close(),
  };
}

/** Returns what gives the processor milliseconds for each query since now. */
function startCounting(pids: number[], api: QueryApi): () => number {
  const [cpuBefore, answeredBefore] = [cpuSeconds(pids), api.answered()];
  return () => (1000 * (cpuSeconds(pids) - cpuBefore)) / (api.answered() - answeredBefore);
}

/** The percentages of reads between two scrapes that started within 10 ms and 50 ms of their time. */
function punctuality(before: string, after: string): number[] {
  const within = (bound: string): number => {
    const series = new RegExp(`^tideline_source_read_lateness_seconds_bucket.*le="${bound}"`);
    return total(after, series) - total(before, series);
  };
  return ['0.01', '0.05'].map((bound) => (100 * within(bound)) / within('\\+Inf'));
}

/** Autoscalers that each poll their own Prometheus query every second, while a bare client asks the same. */
export async function benchPolled({ seconds, fleet: largest }: Settings): Promise<void> {
  const size = largest / 5;
  let value = VALUES.Steady;
  const [api, bareApi] = [await serveQueries(() => value()), await serveQueries(() => value())];

  async function measure(tideline: Tideline, barePid: number): Promise<number[]> {
    await sleep(WARM_UP_MS);
    const [before, answeredBefore] = [await tideline.observer.metrics(), api.answered()];
    const counts = [startCounting(pidsOf(tideline), api), startCounting([barePid], bareApi)];
    await sleep(1000 * seconds);
    const [ownMs = NaN, bareMs = NaN] = counts.map((count) => count());
    const rate = (api.answered() - answeredBefore) / seconds;
    const shares = punctuality(before, await tideline.observer.metrics());
    return [rate, ownMs, bareMs, ownMs / bareMs, ...shares, residentMiB(pidsOf(tideline))];
  }

  const rows: (string | number)[][] = [];
  await withRig((rig) =>
    withTideline(rig, 'run', async (tideline) => {
      const fleet = await openFleet(rig);
      await fleet.add(size, {
        load: LOAD,
        signal: (name) => ({ prometheus: { url: api.origin, query: `sum(waiting{queue="${name}"})` }, interval: '1s' }),
      });
      fleet.stop();
      await untilQuiet(rig);
      const bare = startProcess(process.execPath, [BARE_POLLER, bareApi.origin, String(size)]);
      try {
        for (const [name, next] of Object.entries(VALUES)) {
          value = next;
          rows.push([name, ...(await measure(tideline, bare.pid))]);
        }
      } finally {
        await bare.kill();
      }
    }),
  );
  for (const server of [api, bareApi]) server.close();
  printTable(
    `${size} Prometheus queries at a 1 s interval, ${MODES.run}, over ${seconds} s`,
    ['Values', 'Reads a second', 'CPU, ms a read', "Bare client's", '÷ bare', '% within 10 ms', '50 ms', 'MiB'],
    rows,
  );
}
