import type { JobScaler } from '@tideline/api/job-scaler';
import { jobFactsOf, type JobFacts, type StoredJob } from '@tideline/workloads/jobs';
import { JOBS, objectKey, PODS, type KubeObject, type ObjectName } from '@tideline/kube';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';
import type { WatchHealth } from '../watches.ts';

interface Pod extends KubeObject {
  status?: { phase?: string; conditions?: { type: string; status: string }[] };
}

interface PodFacts {
  policy: string;
  jobUid: string;
  hasRun: boolean;
  conditions: string[];
}

interface SeenJob extends JobFacts {
  /** Finished Jobs count as started. */
  started: boolean;
}

/** The Jobs, and their pods, of all policies of one kind. */
export interface JobWatches extends WatchHealth {
  jobsOf(policy: JobScaler): SeenJob[];
  /** The unfinished Jobs that have the name of `inheritJobsOf` in their label, whoever owns them. */
  inheritedBy(policy: JobScaler): SeenJob[];
  onChange(policy: ObjectName, listener: () => void): Cancel;
  readonly synced: boolean;
  readonly error: Error | undefined;
  close(): void;
}

function hasStarted({ hasRun, conditions }: PodFacts, wanted: string[] = []): boolean {
  return wanted.length === 0 ? hasRun : wanted.every((type) => conditions.includes(type));
}

export function watchJobs({ openWatch, namespace }: ObserverContext, label: string): JobWatches {
  const policyOf = ({ metadata }: KubeObject): string =>
    objectKey({ namespace: metadata.namespace, name: metadata.labels?.[label] ?? '' });
  const selection = { namespace, labelSelector: label };
  const jobs = openWatch<StoredJob, JobFacts & { policy: string }>({
    ...selection,
    resource: JOBS,
    essential: true,
    project: (job) => ({ ...jobFactsOf(job), policy: policyOf(job) }),
  });
  const pods = openWatch<Pod, PodFacts>({
    ...selection,
    resource: PODS,
    essential: true,
    project: (pod) => ({
      policy: policyOf(pod),
      jobUid: pod.metadata.ownerReferences?.find(({ controller }) => controller)?.uid ?? '',
      hasRun: pod.status?.phase === 'Running' || pod.status?.phase === 'Succeeded',
      conditions: pod.status?.conditions?.filter(({ status }) => status === 'True').map(({ type }) => type) ?? [],
    }),
  });
  const jobsOfOwner = jobs.index(({ policy, ownerUid = '' }) => [`${policy}/${ownerUid}`]);
  const jobsOfName = jobs.index(({ policy, end }) => (end ? [] : [policy]));
  const podsOfJob = pods.index(({ jobUid }) => [jobUid]);
  const listeners = createKeyedListeners();
  for (const store of [jobs, pods]) {
    store.subscribe((_key, current, previous) => {
      for (const facts of [current, previous]) if (facts) listeners.notify(facts.policy);
    });
    store.onHealth(() => {
      listeners.notifyAll();
    });
  }

  const seenBy = ({ spec }: JobScaler, job: JobFacts): SeenJob => ({
    ...job,
    started: job.end !== undefined || podsOfJob(job.uid).some((pod) => hasStarted(pod, spec.pendingPodConditions)),
  });

  return {
    jobsOf: (policy) =>
      jobsOfOwner(`${objectKey(policy.metadata)}/${policy.metadata.uid}`).map((job) => seenBy(policy, job)),
    inheritedBy: (policy) =>
      jobsOfName(objectKey({ ...policy.metadata, name: policy.spec.inheritJobsOf ?? '' })).map((job) =>
        // Its step is another policy's.
        seenBy(policy, { ...job, step: 0 }),
      ),
    onChange: (policy, listener) => listeners.add(objectKey(policy), listener),
    get synced() {
      return jobs.synced && pods.synced;
    },
    get fresh() {
      return jobs.fresh && pods.fresh;
    },
    get error() {
      return jobs.error ?? pods.error;
    },
    get problem() {
      return jobs.problem ?? pods.problem;
    },
    close() {
      jobs.close();
      pods.close();
    },
  };
}
