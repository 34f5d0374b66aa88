import { readFileSync } from 'node:fs';
import { eventually, type Cluster, type RedisServer, type Service, type Tideline } from '../stack/index.ts';

const TICKS_PER_SECOND = 100;

export function pidsOf(tideline: Tideline): number[] {
  return [...new Set([tideline.observer, tideline.decider, tideline.actuator].map((service) => service.process.pid))];
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function cpuSeconds(pids: number[]): number {
  const ticks = pids.map((pid) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ').slice(11, 13).map(Number),
  );
  return sum(ticks.flat()) / TICKS_PER_SECOND;
}

function statusMiB(pid: number, field: RegExp): number {
  return Number(field.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}

/** Resident memory, shared pages included. */
export function residentMiB(pids: number[]): number {
  return sum(pids.map((pid) => statusMiB(pid, /VmRSS:\s+(\d+)/)));
}

/** The most that it has been since the process started. */
export function peakResidentMiB(pid: number): number {
  return statusMiB(pid, /VmHWM:\s+(\d+)/);
}

/** For a service that `footprintOf` will ask. */
export const FOOTPRINT_ENV = {
  NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --expose-gc --import ${new URL('footprint.js', import.meta.url).href}`,
};

/** What a service has loaded, and its heap after a collection. */
export async function footprintOf(service: Service): Promise<{ files: number; codeMiB: number; heapMiB: number }> {
  const latest = (): string | undefined =>
    service
      .log()
      .match(/^footprint .*$/gm)
      ?.at(-1);
  const before = latest();
  service.process.signal('SIGUSR2');
  await eventually(() => ![before, undefined].includes(latest()));
  const [, files = NaN, code = NaN, heap = NaN] = (latest() ?? '').split(' ').map(Number);
  return { files, codeMiB: code / 2 ** 20, heapMiB: heap / 2 ** 20 };
}

/** The sum of the samples of a Prometheus text whose name and labels match. */
export function total(metrics: string, series: RegExp): number {
  return sum(
    metrics
      .split('\n')
      .filter((line) => series.test(line))
      .map((line) => Number(line.slice(line.lastIndexOf(' ')))),
  );
}

export async function serviceTotal(service: Service, series: RegExp): Promise<number> {
  return total(await service.metrics(), series);
}

/** Writes by anyone to what Tideline can write, Leases aside, as the API server counts them. */
export async function apiWrites(
  cluster: Cluster,
  resources = 'autoscalers|deployments|events|pods|reservations',
): Promise<number> {
  const series = new RegExp(
    `^apiserver_request_total.*resource="(${resources})".*verb="(POST|PUT|PATCH|APPLY|DELETE)"`,
  );
  return total(await cluster.request<string>('GET', '/metrics'), series);
}

/** Not counting the benchmark's own. */
export async function redisConnections(redis: RedisServer): Promise<number> {
  return Number(/connected_clients:(\d+)/.exec(await redis.client.info('clients'))![1]) - 1;
}
