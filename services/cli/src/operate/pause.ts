import { errorMessage } from '@tideline/telemetry';
import { openCluster, type Cluster } from '../client/cluster.ts';
import { labelOf, notFound, selectionOf } from '../client/policy-kinds.ts';
import { findPolicies, type Found } from '../client/stored-policies.ts';
import { SilentFailure, UsageError, type CliContext } from '../context.ts';
import type { KubeFlags } from '../options/client-flags.ts';
import { writeLines } from '../terminal/plain-text.ts';
import { pausePatch, type Pause } from './pause-patch.ts';

function labelFor({ kind: { kind }, policy }: Found): string {
  return labelOf({ kind, name: policy.metadata.name });
}

/** The object to edit. A Worker would undo a change to its Autoscaler, so it stands in for it. */
async function findOne({ kube, namespace }: Cluster, text: string): Promise<Found> {
  const selection = selectionOf(text, namespace);
  const found = await findPolicies(kube, selection);
  const ownerOf = ({ policy }: Found): string | undefined =>
    policy.metadata.ownerReferences?.find(({ kind, controller }) => controller && kind === 'Worker')?.name;
  const [one, ...others] = found.length > 1 ? found.filter((candidate) => !ownerOf(candidate)) : found;
  if (!one) throw notFound(selection);
  if (others.length > 0) throw new UsageError(`say which "${text}": ${[one, ...others].map(labelFor).join(' or ')}`);
  const owner = one.kind.kind === 'Autoscaler' ? ownerOf(one) : undefined;
  return owner ? findOne({ kube, namespace }, `worker/${owner}`) : one;
}

function outcomeText(pause: Pause | undefined, changed: boolean): string {
  if (!pause) return changed ? 'resumed' : 'was not paused';
  const pinned = pause.replicas === undefined ? '' : ` at ${String(pause.replicas)}`;
  return `${changed ? '' : 'was already '}paused${pinned}${pause.only ? ` for ${pause.only}` : ''}`;
}

/** Pauses each policy, or with `undefined` resumes it. One that fails does not stop the others. */
export async function setPause(
  names: string[],
  pause: Pause | undefined,
  flags: KubeFlags,
  context: CliContext,
): Promise<void> {
  const cluster = await openCluster(flags, context);
  let failed = false;
  for (const name of names) {
    try {
      const found = await findOne(cluster, name);
      const { metadata } = found.policy;
      const after = (await cluster.kube.patch(found.kind, metadata, pausePatch(found, pause))).metadata;
      const changed =
        after.generation !== metadata.generation ||
        JSON.stringify(after.annotations) !== JSON.stringify(metadata.annotations);
      writeLines(context.stdout, [`${labelFor(found)} ${outcomeText(pause, changed)}`]);
    } catch (error) {
      if (names.length === 1) throw error;
      writeLines(context.stderr, [`error: ${errorMessage(error)}`]);
      failed = true;
    }
  }
  if (failed) throw new SilentFailure();
}
