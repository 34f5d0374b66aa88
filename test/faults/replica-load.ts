import { createWorkload, type Workload } from '../autoscalers/index.ts';
import { type KubeObject } from '../stack/index.ts';
import type { Dice } from './dice.ts';
import type { Installation } from './installation.ts';
import { createDemandHistory, type DemandHistory, type Load, type Violate } from './load.ts';

interface Subject {
  workload: Workload;
  min: number;
  max: number;
  /** Its demand never falls, so that any shrinking at all is a violation. */
  rising: boolean;
  /** Replicas' worth of messages. */
  demand: DemandHistory;
  seen: number;
}

const wanted = ({ demand, min, max }: Subject): number => Math.min(max, Math.max(min, demand.latest));

function judge(subject: Subject, replicas: number): string | undefined {
  const { workload, min, max, seen, rising, demand } = subject;
  const move = `${workload.name} went from ${seen} to ${replicas}`;
  if (replicas < min || replicas > max) return `${move}, outside ${min}..${max}`;
  if (replicas >= seen) return undefined;
  if (rising) return `${move} although its demand never fell`;
  const lowest = Math.min(...demand.recent());
  return replicas < Math.min(lowest, max) ? `${move} although its demand was at least ${lowest}` : undefined;
}

const setDemand = ({ demand, workload }: Subject, replicas: number): Promise<void> =>
  demand.change(replicas, () => workload.setBacklog(replicas));

/** Autoscalers with no window and no cooldown, so that only the handling of faults keeps them from shrinking. */
export async function startReplicaLoad(
  { cluster, redis }: Installation,
  count: number,
  violate: Violate,
  dice: Dice,
): Promise<Load> {
  const namespace = await cluster.newNamespace('replicas');
  const subjects = new Map<string, Subject>();
  for (let index = 0; index < count; index++) {
    const rising = index % 2 === 0;
    const [min, max] = [dice.between(0, 2), rising ? 100_000 : dice.between(5, 20)];
    const spec = { minReplicas: min, maxReplicas: max, cooldown: '0s', scaleDown: { window: '0s', tolerance: 0 } };
    const workload = await createWorkload(namespace, redis, {
      name: `w${index}`,
      replicas: min,
      backlog: 3,
      spec,
      signal: { perReplica: 1 },
    });
    subjects.set(workload.name, { workload, min, max, rising, demand: createDemandHistory(3), seen: min });
  }

  let changes = 0;
  const watch = await namespace.watch<KubeObject<{ replicas: number }>>(
    'Deployment',
    ({ metadata, spec: { replicas } }) => {
      const subject = subjects.get(metadata.name)!;
      if (replicas === subject.seen) return;
      const violation = judge(subject, replicas);
      if (violation) violate(violation);
      subject.seen = replicas;
      changes++;
    },
  );

  return {
    unit: 'changes of a count',
    everyMs: Math.max(100, 10_000 / count),
    changes: () => changes,
    stir(load) {
      const subject = load.pick([...subjects.values()]);
      return setDemand(subject, subject.rising ? subject.demand.latest + load.between(1, 3) : load.between(0, 25));
    },
    async rewind(snapshot) {
      for (const { metadata, spec } of await snapshot(`deployments/${namespace.name}`))
        subjects.get(metadata.name)!.seen = spec.replicas;
    },
    unsettled: () =>
      [...subjects].flatMap(([name, subject]) =>
        subject.seen === wanted(subject) ? [] : `${name} has ${subject.seen}, not ${wanted(subject)}`,
      ),
    stop: () => watch.stop(),
  };
}
