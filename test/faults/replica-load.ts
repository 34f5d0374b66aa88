import { createWorkload, type Workload } from '../autoscalers/index.ts';
import { eventually, type KubeObject, type Namespace, type RedisServer } from '../stack/index.ts';
import type { Dice } from './dice.ts';
import type { Load } from './load.ts';

interface Subject {
  workload: Workload;
  min: number;
  max: number;
  /** Its demand never falls, so that any shrinking at all is a violation. */
  rising: boolean;
  /** Replicas' worth of messages, oldest first; the last is the present one. */
  demands: { replicas: number; endedAtMs: number }[];
  seen: number;
}

// The oldest truth that a decision may rest on: a reading's greatest age, a decision's life, and this watch's delay.
const MEMORY_MS = 30_000;

const wanted = ({ demands, min, max }: Subject): number => Math.min(max, Math.max(min, demands.at(-1)!.replicas));

function judge(subject: Subject, replicas: number): string | undefined {
  const { workload, min, max, seen, rising, demands } = subject;
  const move = `${workload.name} went from ${seen} to ${replicas}`;
  if (replicas < min || replicas > max) return `${move}, outside ${min}..${max}`;
  if (replicas >= seen) return undefined;
  if (rising) return `${move} although its demand never fell`;
  const lowest = Math.min(
    ...demands.filter(({ endedAtMs }) => endedAtMs > Date.now() - MEMORY_MS).map((demand) => demand.replicas),
  );
  return replicas < lowest ? `${move} although its demand was at least ${lowest}` : undefined;
}

export interface ReplicaLoad extends Load {
  /** Gives these workloads a new demand, and resolves when each has been scaled, with the time that the last was. */
  nudge(names: string[]): Promise<number>;
}

/** Autoscalers with no window and no cooldown, so that only the handling of faults keeps them from shrinking. */
export async function startReplicaLoad(
  namespace: Namespace,
  redis: RedisServer,
  dice: Dice,
  count: number,
): Promise<ReplicaLoad> {
  const subjects = new Map<string, Subject>();
  for (let index = 0; index < count; index++) {
    const rising = index % 2 === 0;
    const [min, max] = [dice.between(0, 2), rising ? 1000 : dice.between(5, 20)];
    const spec = { minReplicas: min, maxReplicas: max, cooldown: '0s', scaleDown: { window: '0s', tolerance: 0 } };
    const workload = await createWorkload(namespace, redis, {
      name: `w${index}`,
      replicas: min,
      backlog: 3,
      spec,
      signal: { perReplica: 1 },
    });
    subjects.set(workload.name, {
      workload,
      min,
      max,
      rising,
      demands: [{ replicas: 3, endedAtMs: Infinity }],
      seen: min,
    });
  }

  const violations: string[] = [];
  let changes = 0;
  let changedAtMs = 0;
  const watch = await namespace.watch<KubeObject<{ replicas: number }>>(
    'Deployment',
    ({ metadata, spec: { replicas } }) => {
      const subject = subjects.get(metadata.name)!;
      if (replicas === subject.seen) return;
      const violation = judge(subject, replicas);
      if (violation) violations.push(violation);
      subject.seen = replicas;
      changes++;
      changedAtMs = Date.now();
    },
  );

  async function setDemand(subject: Subject, replicas: number): Promise<void> {
    const before = subject.demands.at(-1)!;
    subject.demands.push({ replicas, endedAtMs: Infinity });
    await eventually(() => subject.workload.setBacklog(replicas));
    before.endedAtMs = Date.now();
  }

  return {
    violations,
    changes: () => changes,
    stir(load) {
      const subject = load.pick([...subjects.values()]);
      return setDemand(
        subject,
        subject.rising ? subject.demands.at(-1)!.replicas + load.between(1, 3) : load.between(0, 25),
      );
    },
    async nudge(names) {
      const nudged = names.map((name) => subjects.get(name)!).filter(({ rising }) => rising);
      await Promise.all(nudged.map((subject) => setDemand(subject, wanted(subject) + 1)));
      await eventually(() => nudged.every((subject) => subject.seen === wanted(subject)));
      return changedAtMs;
    },
    unsettled: () =>
      [...subjects].flatMap(([name, subject]) =>
        subject.seen === wanted(subject) ? [] : `${name} has ${subject.seen}, not ${wanted(subject)}`,
      ),
    stop: () => watch.stop(),
  };
}
