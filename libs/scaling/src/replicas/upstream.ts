// A stage of a pipeline: it wakes with those before it, is sized for what they will send, and sleeps after them.
// All of it only raises the count that the stage's own signals ask for, apart from a hold that its policy asks for.
import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';
import type { Pipeline, PipelineCheckpoint, PipelineState, UpstreamStage } from '@tideline/contracts/pipeline';
import { checkAmount, checkCount, checkEach, checkPositive } from '../basics/checks.ts';
import { MAX_COUNT, MAX_INT32, roundUp } from '../basics/counts.ts';
import type { Step } from '../basics/tally.ts';
import { figure } from '../basics/wording.ts';
import { roleOf, type Sample } from '../signals/index.ts';
import type { Demand } from './demand.ts';
import type { Situation } from './situation.ts';

type Upstream = Plain<UpstreamStage>;
type Busy = Pick<Plain<PipelineState>, 'busy' | 'busyUpstream'>;

/** What is known of the ratio of the upstream stages that were given none. */
export interface Ratio {
  state?: Plain<PipelineState> | undefined;
  checkpoint?: Plain<PipelineCheckpoint> | undefined;
  askAgainAtMs?: number | undefined;
}

const MAX_UPSTREAM = 16;
const FADE_MS = 600_000;
// Well above the time that an item takes, so that what is on its way between two stages matters little.
const FIRST_RATIO_MS = 60_000;
const SAMPLE_MS = 15_000;
const STEP = 0.2;
const NOTHING_TO_LEARN: Ratio = {};
const IDLE: Busy = { busy: 0, busyUpstream: 0 };

export function checkPipeline({ upstream }: Plain<Pipeline>): void {
  checkEach('upstream', upstream, MAX_UPSTREAM, (stage) => {
    checkCount('replicas', stage.replicas, 0, MAX_INT32);
    checkAmount('ratio', stage.ratio, 0, MAX_COUNT);
    checkAmount('assumedRatio', stage.assumedRatio, 0, MAX_COUNT);
    checkPositive('perReplica', stage.perReplica);
  });
}

function mainSample({ assessments }: Demand): Sample | undefined {
  return assessments.find(({ sample }) => roleOf(sample.signal) === 'Demand')?.sample;
}

/** The replicas here that take as many items as one replica there. Without both rules, replicas count alike. */
function unitOf({ perReplica }: Upstream, demand: Demand): number {
  const own = mainSample(demand)?.signal.perReplica;
  return perReplica === undefined || own === undefined ? 1 : perReplica / own;
}

function replicasAtWork({ inProgress = NaN, perReplica = NaN }: Partial<Upstream>): number | undefined {
  const replicas = inProgress / perReplica;
  return replicas >= 0 && replicas < Infinity ? replicas : undefined;
}

/** Work in progress shows fractions of a replica, and is not swollen by a backlog. Counts serve where it is unknown. */
function busyNow(upstream: Upstream[], demand: Demand, { current }: Situation): Busy {
  if (demand.blind) return IDLE;
  const { signal, evidence } = mainSample(demand) ?? {};
  const own = replicasAtWork({ inProgress: evidence?.inProgress, perReplica: signal?.perReplica });
  const exact = own !== undefined && upstream.every((stage) => replicasAtWork(stage) !== undefined);
  let [busy, busyUpstream] = [exact ? own : Math.min(demand.replicas, current), 0];
  for (const stage of upstream) {
    const replicas = exact ? (replicasAtWork(stage) ?? 0) : Number(stage.active) * stage.replicas;
    const work = replicas * unitOf(stage, demand);
    if (stage.ratio === undefined) busyUpstream += work;
    else busy -= stage.ratio * work;
  }
  return { busy, busyUpstream };
}

function evidenceUntil(before: Plain<PipelineState> | undefined, stages: string, nowMs: number): Plain<PipelineState> {
  if (before?.stages !== stages)
    return { ...IDLE, stages, sampledAtMs: nowMs, busyMs: 0, busyUpstreamMs: 0, watchedMs: 0 };
  const { busy, busyUpstream } = before;
  // What was learned is kept through an idle night.
  const spanMs = busy > 0 || busyUpstream > 0 ? Math.max(0, nowMs - before.sampledAtMs) : 0;
  const kept = Math.exp(-spanMs / FADE_MS);
  return {
    ...before,
    sampledAtMs: nowMs,
    busyMs: kept * before.busyMs + (1 - kept) * FADE_MS * busy,
    busyUpstreamMs: kept * before.busyUpstreamMs + (1 - kept) * FADE_MS * busyUpstream,
    watchedMs: before.watchedMs + (busyUpstream > 0 ? spanMs : 0),
  };
}

/** After a restart the evidence is gone, and it takes more of it to replace a ratio than to give the first. */
function learned(state: Plain<PipelineState>, saved: Plain<PipelineCheckpoint> | undefined): Ratio['checkpoint'] {
  const { stages, busyMs, busyUpstreamMs, watchedMs } = state;
  const known = saved?.stages === stages && saved.ratio >= 0 ? saved : undefined;
  const ratio = Math.min(MAX_COUNT, Number((Math.max(0, busyMs) / busyUpstreamMs).toPrecision(3)));
  if (watchedMs < (known ? FADE_MS / 2 : FIRST_RATIO_MS) || !(ratio >= 0)) return known;
  return known && Math.abs(ratio - known.ratio) <= STEP * Math.max(known.ratio, 0.1) ? known : { stages, ratio };
}

/** The ratio is the time that this stage is busy over the time that those before it are. */
export function ratioAfter(demand: Demand, situation: Situation): Ratio {
  const { observation, checkpoint, nowMs } = situation;
  const upstream = observation.pipeline?.upstream;
  const stages = upstream?.flatMap(({ name, ratio }) => (ratio === undefined ? name : [])).join();
  if (!upstream || !stages) return NOTHING_TO_LEARN;
  const state = { ...evidenceUntil(situation.state.pipeline, stages, nowMs), ...busyNow(upstream, demand, situation) };
  const askAgainAtMs = state.busyUpstream > 0 ? nowMs + SAMPLE_MS : undefined;
  return { state, checkpoint: learned(state, checkpoint.pipeline), askAgainAtMs };
}

/**
 * Keeps one replica while an earlier stage is active. It comes after the windows, or those of the stages would add up.
 * `asked` is what the stage's own signals and reservations ask for.
 */
export function upstreamWakeStep(count: number, asked: number, { observation }: Situation): Step | undefined {
  const name = observation.pipeline?.activeStage;
  const isKeptByOwnDemand = count > 1 || (count === 1 && asked > 0);
  if (name === undefined || isKeptByOwnDemand) return undefined;
  return {
    code: 'UpstreamActive',
    message: `${name} is active, and its work will come here, so keep 1`,
    to: 1,
    values: {},
  };
}

function comingStep(stages: Upstream[], demand: Demand, learnedRatio: number | undefined): Step | undefined {
  let coming = 0;
  const parts = stages.flatMap((stage) => {
    const ratio = stage.ratio ?? learnedRatio ?? stage.assumedRatio;
    if (ratio === undefined) return [];
    coming += stage.replicas * unitOf(stage, demand) * ratio;
    const origin =
      stage.ratio === undefined ? `${learnedRatio === undefined ? 'an assumed' : 'a learned'} ratio` : 'a ratio';
    return `${stage.name} has ${figure(stage.replicas)} at ${origin} of ${figure(ratio)}`;
  });
  // A ratio that was measured is not exact enough to buy a replica for a sliver.
  const to = roundUp(learnedRatio === undefined ? coming : Math.round(coming));
  const message = `${parts.join(' and ')}, so what is coming needs ${figure(to)}`;
  return parts.length === 0 ? undefined : { code: 'UpstreamLoad', message, to, values: { coming } };
}

/**
 * It comes after the windows. The upstream count has been through a window already, and another at each stage would
 * keep the last one large for as many windows as there are stages. It stops at `max`, so that a wrong ratio cannot make
 * this stage look like the bottleneck.
 */
export function upstreamLoadStep(
  count: number,
  { demand, ratio, proposal, max }: { demand: Demand; ratio: Ratio; proposal: number; max: number },
  { observation, current }: Situation,
): Step | undefined {
  const upstream = observation.pipeline?.upstream;
  if (!upstream) return undefined;
  const sized = upstream.filter(({ aboveMinimum }) => aboveMinimum);
  const step = comingStep(sized, demand, ratio.checkpoint?.ratio);
  // Replicas that only wait out a window upstream are a reason to stay, but not to grow.
  const to = Math.min(step?.to ?? 0, max, sized.some(({ active }) => active) ? Infinity : current);
  // Where a hold keeps the same count, this is the reason that will outlast it.
  if (step && to >= count && to > proposal) return cutTo(to, step);
  return count === 0 && Math.min(current, max) > 0 ? awakeStep(upstream) : undefined;
}

function awakeStep(upstream: Upstream[]): Step | undefined {
  const awake = upstream.find(({ aboveMinimum, cooling }) => aboveMinimum || cooling);
  return awake && { code: 'UpstreamAwake', message: `keep 1 until ${awake.name} has gone to rest`, to: 1, values: {} };
}

/** More replicas here would only move the backlog. */
export function backpressureStep(count: number, { policy, observation, current }: Situation): Step | undefined {
  const bottleneck = observation.pipeline?.bottleneck;
  const to = Math.max(1, current);
  if (!policy.holdForDownstream || !bottleneck?.downstream || count <= to) return undefined;
  return {
    code: 'Backpressure',
    message: `${bottleneck.name} cannot keep up, so hold at ${figure(to)}`,
    to,
    values: {},
  };
}

export function bottleneckReasons({ observation }: Situation): Plain<Reason>[] {
  const { name, message: limit = '' } = observation.pipeline?.bottleneck ?? {};
  if (name === undefined) return [];
  const cause = limit.charAt(0).toLowerCase() + limit.slice(1);
  return [{ code: 'Bottleneck', message: `the pipeline's bottleneck is ${name}: ${cause}`, values: {} }];
}

function cutTo(to: number, step: Step): Step {
  return to < step.to ? { ...step, to, message: `${step.message}, of which it gets ${figure(to)}` } : step;
}
