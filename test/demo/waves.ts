import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalStack } from './local-stack.ts';
import { keys } from './queue.ts';
import { startReading, type Reading } from './readings.ts';
import type { Gauge, View } from './view.ts';
import { maxReplicas, name, perReplica, podsPerNode } from './workload.ts';

const waveSizes = [120, 200, 60];
const patienceMs = 180_000;

function gaugesOf({ backlog, replicas, nodes, readyPods }: Reading): Gauge[] {
  return [
    { label: 'backlog', value: backlog, full: maxReplicas * perReplica, colour: 'yellow' },
    { label: 'replicas', value: replicas, full: maxReplicas, colour: 'cyan' },
    { label: 'nodes', value: nodes, full: maxReplicas / podsPerNode, colour: 'magenta' },
    { label: 'ready', value: readyPods, full: maxReplicas, colour: 'green' },
  ];
}

const reasonsOf = ({ status, poolStatus }: Reading): string[] =>
  [status, poolStatus].flatMap(({ lastDecision }) => lastDecision?.reasons.map(({ message }) => message) ?? []);

const isReady = ({ status }: Reading): boolean =>
  status.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;

/** Sends waves of messages and shows what follows. With `once`, it ends after the first, or throws if that stalls. */
export async function runWaves(stack: LocalStack, view: View, { once }: { once: boolean }): Promise<void> {
  const read = await startReading(stack);

  async function showUntil(goal: string, isReached: (reading: Reading) => boolean): Promise<Reading> {
    // Left to run, the demo waits as long as it takes: the user may have paused or edited the Autoscaler.
    const deadlineMs = once ? performance.now() + patienceMs : Infinity;
    for (;;) {
      const reading = await read();
      view.show(gaugesOf(reading), reasonsOf(reading));
      if (isReached(reading)) return reading;
      if (performance.now() > deadlineMs) {
        throw new Error(
          `gave up waiting for ${goal}: ${JSON.stringify(reading)}\n${stack.tideline.log().slice(-4000)}`,
        );
      }
      await sleep(100);
    }
  }

  async function wave(number: number, size: number): Promise<void> {
    const before = await read();
    const messages = Array.from({ length: size }, (_, index) => `${number}-${index}`);
    view.say(`\nWave ${number}: ${size} messages, at ${perReplica} for each replica`);
    await stack.redis.client.rpush(keys.waiting, ...messages);

    const { replicas } = await showUntil('replicas', (reading) => reading.replicas > 0);
    const { status } = await showUntil('the decision', (reading) => Boolean(reading.status.desiredReplicas));
    const traceId = status.lastDecision?.traceId;
    view.say(`Scaled ${name} 0 -> ${replicas}${traceId ? `: ${stack.jaeger.url}/trace/${traceId}` : ''}`);

    const hasItsNodes = ({ nodes, poolStatus }: Reading): boolean =>
      nodes > 0 && nodes >= (poolStatus.targetNodes ?? 0) && poolStatus.action === 'None';
    const isHandled = ({ handled }: Reading): boolean => handled >= before.handled + size;
    const { nodes } = await showUntil('nodes', (reading) => hasItsNodes(reading) || isHandled(reading));
    view.say(`Provisioned ${nodes} simulated nodes, at ${podsPerNode} pods each`);

    await showUntil('every message to be handled', isHandled);
    const after = await showUntil('zero replicas', (reading) => reading.replicas === 0 && reading.pods === 0);
    view.say(`Handled ${after.handled - before.handled} of ${size} messages; ${name} is back at 0 replicas`);
    // Left to run, the demo may hold the user's own pods, which keep their nodes.
    const end = await showUntil(
      'zero nodes',
      (reading) => reading.nodes === 0 || (!once && Boolean(reading.poolStatus.demand)),
    );
    if (end.nodes === 0) view.say('The pool is back at 0 nodes');
  }

  await showUntil('the Autoscaler to be Ready', isReady);
  for (let number = 1; ; number++) {
    await wave(number, waveSizes[(number - 1) % waveSizes.length] ?? 0);
    if (once) return;
    const nextMs = performance.now() + 4000;
    await showUntil('the next wave', () => performance.now() > nextMs);
  }
}
