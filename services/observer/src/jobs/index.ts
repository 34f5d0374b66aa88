import { isDeepStrictEqual } from 'node:util';
import { SCALED_JOB_LABEL, toJobPolicy, type JobScaler } from '@tideline/api/job-scaler';
import { JOB_SCALERS } from '@tideline/api/registry';
import { fingerprintOf } from '@tideline/api/signal';
import type { ControlledKind, Interruption, KindBinding } from '@tideline/controller';
import { jobMember } from '@tideline/scaling/budget';
import { jobKind, type JobTypes } from '@tideline/scaling/jobs';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import { JOB_SCALER_LABEL, removableJobs } from '@tideline/workloads/jobs';
import { resourcesOf } from '@tideline/workloads/pods';
import { reconcileMember, type MemberBinding } from '../budget/index.ts';
import type { ObserverContext } from '../context.ts';
import { watchPolicies, type PolicyWatch } from '../shard.ts';
import { SignalSet, type SignalOwner } from '../signals.ts';
import type { WatchHealth } from '../watches.ts';
import { watchJobs, type JobWatches } from './job-watches.ts';

/** A JobScaler, or another kind translated into one. */
export type JobSource = JobScaler & Pick<SignalOwner, 'secrets' | 'broken'>;

/** For another kind that is translated into JobScalers. */
export interface JobKindOptions {
  kind: string;
  /** Closed with the kind. */
  policies: PolicyWatch<JobSource>;
  /** The label that ties Jobs and their pods to a policy's name. */
  label: string;
}

function interruptionOf({ metadata }: JobScaler, { synced, error }: JobWatches): Interruption | undefined {
  if (metadata.deletionTimestamp !== undefined) {
    const problem = { reason: 'Deleting', message: 'the policy is being deleted, so it creates nothing' };
    return { next: 'report', problem };
  }
  if (synced) return undefined;
  if (!error) return { next: 'wait' };
  const problem = { reason: 'JobsUnreadable', message: `cannot list Jobs and pods: ${errorMessage(error)}` };
  return { next: 'report', problem };
}

function watchJobScaler(
  context: ObserverContext,
  policies: WatchHealth,
  watches: JobWatches,
  kedaJobs: () => JobWatches,
): KindBinding<JobSource, JobTypes>['watch'] {
  return (first, enqueue, checkpoint) => {
    const signals = new SignalSet(context, enqueue, checkpoint);
    const stopListening = watches.onChange(first.metadata, enqueue);
    let object = first;
    let policy = toJobPolicy(first.spec);
    let template = fingerprintOf(first.spec.jobTemplate);
    let requests = resourcesOf(first.spec.jobTemplate.spec.template);
    let inherited: { watches: JobWatches; stopListening: Cancel } | undefined;

    function followInherited({ metadata: { namespace }, spec: { inheritJobsOf: name } }: JobSource): void {
      inherited?.stopListening();
      inherited = name
        ? {
            watches: kedaJobs(),
            stopListening: kedaJobs().onChange({ namespace, name }, () => {
              enqueue();
            }),
          }
        : undefined;
    }

    signals.follow(first, '');
    followInherited(first);
    return {
      update(next) {
        const unchanged = isDeepStrictEqual(
          [next.spec, next.secrets, next.broken],
          [object.spec, object.secrets, object.broken],
        );
        object = next;
        if (unchanged) return;
        policy = toJobPolicy(next.spec);
        template = fingerprintOf(next.spec.jobTemplate);
        requests = resourcesOf(next.spec.jobTemplate.spec.template);
        signals.follow(next, '');
        followInherited(next);
      },
      canWait: () => !policy.minJobs && !object.spec.schedules && signals.fitIn(0),
      read() {
        const interruption =
          interruptionOf(object, watches) ?? (inherited && interruptionOf(object, inherited.watches));
        if (interruption) return interruption;
        const { spec, metadata } = object;
        const own = watches.jobsOf(object);
        const jobs = [...own, ...(inherited?.watches.inheritedBy(object) ?? [])];
        const removable = watches.fresh ? removableJobs(own, spec).map(({ name }) => name) : [];
        const stale = !watches.fresh || !policies.fresh || inherited?.watches.fresh === false;
        const generation = metadata.generation ?? 0;
        const input = { policy, generation, template, jobs, removable, stale, signals: signals.input() };
        return { next: 'decide', input, decider: spec.decider };
      },
      impairment: () => policies.problem ?? watches.problem ?? inherited?.watches.problem,
      conditions: () => signals.conditions(),
      view({ decided, fields }) {
        const { unfinishedJobs: current, pendingJobs = 0, desiredJobs: desired } = decided ? fields : {};
        const { minJobs: min = policy.minJobs ?? 0, maxJobs: max = policy.maxJobs } = decided?.summary ?? {};
        const ready = current === undefined ? undefined : current - pendingJobs;
        return { capacity: { target: 'Jobs', current, ready, desired, min, max, requests }, signals: signals.views() };
      },
      close() {
        stopListening();
        inherited?.stopListening();
        signals.close();
      },
    };
  };
}

export function createJobKind(context: ObserverContext, translated?: JobKindOptions): ControlledKind<JobSource> {
  const { kind, policies, label } = translated ?? {
    kind: JOB_SCALERS.kind,
    policies: watchPolicies<JobSource>(context, JOB_SCALERS),
    label: JOB_SCALER_LABEL,
  };
  // A cluster without such policies is spared the watches of Jobs and pods.
  let watches: JobWatches | undefined;
  let ofKeda: JobWatches | undefined;
  const kedaJobs = (): JobWatches => (ofKeda ??= watchJobs(context, SCALED_JOB_LABEL));
  return {
    kind,
    policies,
    open(policy, enqueue) {
      watches ??= watchJobs(context, label);
      const binding: MemberBinding<JobSource, JobTypes> = {
        kind: jobKind,
        watch: watchJobScaler(context, policies, watches, kedaJobs),
        member: jobMember,
        podsOf: ({ metadata: { namespace = '', name }, spec }) => ({
          namespace,
          selector: `${label}=${name}`,
          job: spec.jobTemplate.spec,
        }),
      };
      return reconcileMember(binding, context, policy, enqueue);
    },
    close() {
      policies.close();
      watches?.close();
      ofKeda?.close();
    },
  };
}
