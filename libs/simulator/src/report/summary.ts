import { formatDuration } from '@tideline/api/schema';
import type { HpaSweep } from '../model/hpa-sweep.ts';
import type { HpaMetric } from '../model/hpa.ts';
import type { QueueModel } from '../model/queue-model.ts';
import type { Score } from '../model/replay.ts';
import type { PolicyResult } from '../policy/run-policy.ts';
import { HPA_NAMES, type Simulation } from '../simulate.ts';

const COST_NOTE = 'Cost is replica time paid for, over the time that the work took: 1.00 is the floor.';

const seconds = (amount: number): string => formatDuration(amount * 1000);

export function figure(amount: number): string {
  return amount.toLocaleString('en-US', amount < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
}

/** Rounds down, so that a target that was just missed never reads as met. */
export function percent(share: number): string {
  return `${(Math.floor(share * 10_000 + 1e-6) / 100).toFixed(2)}%`;
}

/** A row of the results: a policy, or an HPA at its best setting. */
export interface Contender extends Score {
  name: string;
}

export function sweepsOf({ hpa }: Simulation): [HpaMetric, HpaSweep][] {
  return Object.entries(hpa) as [HpaMetric, HpaSweep][];
}

export function policiesOf(simulation: Simulation): PolicyResult[] {
  return simulation.against ? [simulation, simulation.against] : [simulation];
}

function contendersOf(simulation: Simulation): Contender[] {
  const tuned = sweepsOf(simulation).map(([metric, { best, mostOnTime }]) => ({
    ...(best ?? mostOnTime),
    name: HPA_NAMES[metric],
  }));
  return [...policiesOf(simulation), ...tuned];
}

/** Those that meet the aim, the cheapest first. */
export function rankingOf(simulation: Simulation): Contender[] {
  return contendersOf(simulation)
    .filter(({ onTime }) => onTime >= simulation.model.onTimeShare)
    .sort((a, b) => a.cost - b.cost);
}

const costText = (cost: number): string => (Number.isFinite(cost) && cost > 0 ? cost.toFixed(2) : '-');

/** The answer, in a sentence or two. */
export function verdictOf(simulation: Simulation): string {
  const all = contendersOf(simulation);
  const [best, next] = rankingOf(simulation);
  const { name, onTime, cost } = best ?? all.reduce((most, one) => (one.onTime > most.onTime ? one : most));
  const result = `${percent(onTime)} on time at a cost of ${costText(cost)}`;
  if (all.length === 1) return `${name} ${best ? 'meets' : 'misses'} the aim, with ${result}.`;
  if (!best) return `None meets the aim. ${name} comes closest, with ${result}.`;
  if (!next) return `Only ${name} meets the aim, with ${result}.`;
  const dearer = ((next.cost / cost - 1) * 100).toFixed(1);
  return `${name} is the cheapest of those on time, with ${result}; ${next.name} costs ${dearer}% more.`;
}

/** The results as rows of cells, under a header. */
export function resultRows(simulation: Simulation): string[][] {
  const header = ['Scaler', 'Cost', 'On time', 'Wait p50', 'p95', 'p99', 'Longest', 'Replica-hours', 'Changes'];
  const rows = contendersOf(simulation).map(({ name, cost, onTime, waitSeconds, replicaHours, changes }) => [
    name,
    costText(cost),
    percent(onTime),
    ...[waitSeconds.p50, waitSeconds.p95, waitSeconds.p99, waitSeconds.max].map(seconds),
    figure(replicaHours),
    figure(changes),
  ]);
  return [header, ...rows];
}

/** Absent for a trace that is replayed as it is. */
export function scalingNote({ scale, traceMessages, messages }: Simulation): string | undefined {
  if (scale === 1) return undefined;
  const change = `its ${figure(traceMessages)} arrivals became ${figure(messages)}`;
  return `The trace was scaled by ${figure(scale)}: ${change}. Pass --scale 1 to replay it as it is.`;
}

export function describeRun({ model, messages, seconds: length }: Simulation): string {
  const traffic = `${figure(messages)} messages in ${length >= 172_800 ? `${figure(length / 86_400)} days` : seconds(length)}`;
  const slots = model.kind === 'messages' && model.slots > 1 ? `, ${figure(model.slots)} at a time,` : '';
  const replica = `A replica serves ${figure(model.speed)} a second${slots} and starts in ${seconds(model.startupSeconds)}`;
  const aim = `The aim: ${String(Number((model.onTimeShare * 100).toFixed(4)))}% wait no more than ${seconds(model.maxWaitSeconds)}`;
  return `${traffic}. ${replica}. ${aim}.`;
}

function modelRemark({ kind, serviceSpread, startupSpread, seed, warmUpSeconds }: QueueModel): string {
  const spreads = `log-normal service times (sigma ${figure(serviceSpread)}) and start-ups (${figure(startupSpread)})`;
  const queue =
    kind === 'fluid' ? 'a fluid, with even times' : `single messages, with ${spreads}, seed ${String(seed)}`;
  return `The model is ${queue}.${warmUpSeconds > 0 ? ` The first ${seconds(warmUpSeconds)} are not scored.` : ''}`;
}

function policyRemarks(result: PolicyResult, { onTimeShare, warmUpSeconds }: Simulation['model']): string[] {
  const { name, signals, onTime, reachedMaximum, peakReplicas, unserved, messages } = result;
  const lines = Object.entries(signals).map(([signal, measure]) => `${name}: ${signal} reads ${measure}.`);
  if (onTime < onTimeShare) {
    const capped = reachedMaximum ? ` It reached the maximum of ${figure(peakReplicas)} replicas.` : '';
    const cold =
      warmUpSeconds > 0 ? '' : ' The run starts with no replicas, which weighs on a short trace: see --warm-up.';
    lines.push(`${name} missed the aim.${capped}${cold}`);
  }
  if (unserved > messages / 100) lines.push(`${name} left ${figure(unserved)} messages waiting at the end.`);
  return lines;
}

function sweepRemark([metric, { best, mostOnTime, trials, abandoned }]: [HpaMetric, HpaSweep]): string {
  const { target, windowSeconds, limitsGrowth } = best ?? mostOnTime;
  const setting = `target ${figure(target)} for each replica, scale-down window ${seconds(windowSeconds)}${limitsGrowth ? '' : ', no scale-up limit'}`;
  const choice = best ? 'the cheapest that meets the aim' : 'none meets the aim, and the one shown';
  return `${HPA_NAMES[metric]}: of ${String(trials.length + abandoned)} settings tried in hindsight, ${choice} is ${setting}.`;
}

/** What a reader needs to know to judge the table. */
export function remarks(simulation: Simulation): string[] {
  const { model } = simulation;
  return [
    COST_NOTE,
    modelRemark(model),
    ...policiesOf(simulation).flatMap((result) => policyRemarks(result, model)),
    ...sweepsOf(simulation).map(sweepRemark),
  ];
}

/** Columns padded to line up: the first to the left, the others to the right. */
export function formatTable(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column));
  return rows.map((row) => row.map(pad).join('  ')).join('\n');
}

export function renderText(simulation: Simulation): string {
  const heading = [describeRun(simulation), scalingNote(simulation) ?? []].flat().join('\n');
  const parts = [heading, formatTable(resultRows(simulation)), verdictOf(simulation), remarks(simulation).join('\n')];
  return `${parts.join('\n\n')}\n`;
}

export function renderJson(simulation: Simulation, notes: string[]): string {
  const answer = {
    verdict: verdictOf(simulation),
    cheapest: rankingOf(simulation)[0]?.name ?? null,
    ...simulation,
    timeline: undefined,
    against: simulation.against && { ...simulation.against, timeline: undefined },
    hpa: sweepsOf(simulation).length > 0 ? simulation.hpa : undefined,
    notes: [scalingNote(simulation) ?? [], notes].flat(),
  };
  return `${JSON.stringify(answer, undefined, 2)}\n`;
}
