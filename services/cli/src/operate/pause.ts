import { isDeepStrictEqual } from 'node:util';
import { hasStatus } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import { mapLimited } from '@tideline/timing';
import { openCluster, type Cluster } from '../client/cluster.ts';
import { kindNamed, labelOf, notFound, POLICY_KINDS, selectionOf, type PolicyKind } from '../client/policy-kinds.ts';
import { findPolicies, type Found } from '../client/stored-policies.ts';
import { SilentFailure, UsageError, type CliContext } from '../context.ts';
import type { FleetFlags, KubeFlags } from '../options/client-flags.ts';
import { writeLines } from '../terminal/plain-text.ts';
import {
  effectivePause,
  FLEET_PAUSES_ANNOTATION,
  pausesOf,
  scopeText,
  storedPause,
  withFleetPause,
  withoutFleetPause,
  type Pauses,
  type Scope,
} from './fleet-pauses.ts';
import { canTake, pausePatch, type Pause } from './pause-patch.ts';

export type PauseFlags = KubeFlags & FleetFlags & { force?: boolean };

interface Edit {
  cluster: Cluster;
  /** Undefined for a resumption. */
  pause: Pause | undefined;
  change(pauses: Pauses): Pauses;
}

// Status writes change the resourceVersion too, a few times a second at most.
const MAX_ATTEMPTS = 10;
const EDITS_AT_ONCE = 16;

function labelFor({ kind: { kind }, policy }: Found): string {
  return labelOf({ kind, name: policy.metadata.name });
}

/** A Worker would undo a change to its Autoscaler, so it stands in for it. */
function workerOf({ kind, policy }: Found): string | undefined {
  if (kind.kind !== 'Autoscaler') return undefined;
  return policy.metadata.ownerReferences?.find((owner) => owner.controller && owner.kind === 'Worker')?.name;
}

/** Those that were asked for by kind must all be pausable. */
function pausable(kinds: readonly PolicyKind[], named: boolean): PolicyKind[] {
  const other = kinds.find(({ governs }) => governs);
  if (named && other) throw new UsageError(`a ${other.kind} cannot be paused or resumed; name the policies under it`);
  return kinds.filter(({ governs }) => !governs);
}

async function findOne({ kube, namespace }: Cluster, text: string): Promise<Found> {
  const selection = selectionOf(text, namespace);
  const found = await findPolicies(kube, { ...selection, kinds: pausable(selection.kinds, text.includes('/')) });
  const [one, ...others] = found.length > 1 ? found.filter((candidate) => !workerOf(candidate)) : found;
  if (!one) throw notFound(selection);
  if (others.length > 0) throw new UsageError(`say which "${text}": ${[one, ...others].map(labelFor).join(' or ')}`);
  const owner = workerOf(one);
  return owner ? findOne({ kube, namespace }, `worker/${owner}`) : one;
}

/** NodeScalers serve every namespace, so one namespace's freeze leaves them alone unless they are asked for. */
async function findFleet(
  { kube }: Cluster,
  scope: Scope,
  words: string[],
  warn: (text: string) => void,
): Promise<Found[]> {
  const named = [...new Set(words.flatMap((word) => word.split(',')).map(kindNamed))];
  const inScope = POLICY_KINDS.filter(({ namespaced }) => namespaced || !scope.namespace);
  const kinds = named.length > 0 ? pausable(named, true) : pausable(inScope, false);
  const forbidden: (typeof kinds)[number][] = [];
  const found = await findPolicies(kube, { ...scope, kinds }, (kind) => forbidden.push(kind));
  for (const { apiVersion, kind, plural } of forbidden) {
    if (await kube.discover(apiVersion, kind))
      warn(`warning: you may not list ${plural}, so they are left as they are`);
  }
  const keyOf = ({ policy }: Found, name = policy.metadata.name): string =>
    `${policy.metadata.namespace ?? ''}/${name}`;
  const workers = new Set(found.filter(({ kind }) => kind.kind === 'Worker').map((each) => keyOf(each)));
  const fleet: Found[] = [];
  for (const each of found) {
    const [owner, { namespace = '' }] = [workerOf(each), each.policy.metadata];
    if (owner && !workers.has(keyOf(each, owner))) fleet.push(await findOne({ kube, namespace }, `worker/${owner}`));
    else if (!owner && (each.kind.kind !== 'Worker' || each.policy.spec.autoscale)) fleet.push(each);
  }
  return fleet;
}

function pauseText({ replicas, only }: Pause): string {
  return `paused${replicas === undefined ? '' : ` at ${String(replicas)}`}${only ? ` for ${only}` : ''}`;
}

function outcomeText(pausing: boolean, before: Pause | undefined, after: Pauses): string {
  const pause = effectivePause(after);
  if (!pause) return before ? 'resumed' : 'was not paused';
  if (pausing) return `${isDeepStrictEqual(before, pause) ? 'was already ' : ''}${pauseText(pause)}`;
  const [fleet] = after.fleets;
  return `stays ${pauseText(pause)}, ${fleet ? `by pause ${scopeText(fleet)}` : 'by a pause of its own'}`;
}

function patchFor(found: Found, wanted: Pauses): object | undefined {
  const { annotations, resourceVersion } = found.policy.metadata;
  const record = wanted.fleets.length > 0 ? JSON.stringify(wanted) : undefined;
  const same = isDeepStrictEqual(effectivePause(wanted), storedPause(found));
  if (same && record === annotations?.[FLEET_PAUSES_ANNOTATION]) return undefined;
  const patch: { metadata?: { annotations?: object } } = same ? {} : pausePatch(found, effectivePause(wanted));
  const changes = { ...patch.metadata?.annotations, [FLEET_PAUSES_ANNOTATION]: record ?? null };
  return { ...patch, metadata: { resourceVersion, annotations: changes } };
}

/** By compare-and-swap, so that a pause which someone sets meanwhile is not lost. */
async function edit(first: Found, { cluster: { kube }, pause, change }: Edit): Promise<string> {
  let found = first;
  for (let attempt = 1; ; attempt++) {
    const wanted = change(pausesOf(found));
    const patch = patchFor(found, wanted);
    try {
      if (patch) await kube.patch(found.kind, found.policy.metadata, patch);
      return outcomeText(pause !== undefined, storedPause(found), wanted);
    } catch (error) {
      if (!hasStatus(error, 409) || attempt === MAX_ATTEMPTS) throw error;
    }
    const policy = await kube.get<Found['policy']>(found.kind, found.policy.metadata);
    if (!policy) return 'is gone';
    found = { ...found, policy };
  }
}

async function editNamed(names: string[], change: Edit, { stdout, stderr }: CliContext): Promise<void> {
  let failed = false;
  for (const name of names) {
    try {
      const found = await findOne(change.cluster, name);
      writeLines(stdout, [`${labelFor(found)} ${await edit(found, change)}`]);
    } catch (error) {
      if (names.length === 1) throw error;
      writeLines(stderr, [`error: ${errorMessage(error)}`]);
      failed = true;
    }
  }
  if (failed) throw new SilentFailure();
}

async function editFleet(fleet: Found[], scope: Scope, change: Edit, { stdout, stderr }: CliContext): Promise<void> {
  let failures = 0;
  await mapLimited(fleet, EDITS_AT_ONCE, async (found) => {
    const { namespace } = found.policy.metadata;
    const label = `${!scope.namespace && namespace ? `${namespace} ` : ''}${labelFor(found)}`;
    try {
      writeLines(stdout, [`${label} ${await edit(found, change)}`]);
    } catch (error) {
      writeLines(stderr, [`error: ${label}: ${errorMessage(error)}`]);
      failures += 1;
    }
  });
  if (failures > 0) throw new Error(`${String(failures)} of ${String(fleet.length)} policies were left as they were`);
}

/** Pauses the named or selected policies, or with `undefined` resumes them. One that fails does not stop the others. */
export async function setPause(
  words: string[],
  pause: Pause | undefined,
  flags: PauseFlags,
  context: CliContext,
): Promise<void> {
  const selects = flags.all || flags.allNamespaces || flags.selector;
  if (!selects && words.length === 0) throw new UsageError('name a policy, or select some with -l, --all or -A');
  const cluster = await openCluster(flags, context);
  const replace = (): Pauses => ({ own: pause, fleets: [] });
  if (!selects) return editNamed(words, { cluster, pause, change: replace }, context);

  const scope = { namespace: flags.allNamespaces ? '' : cluster.namespace, selector: flags.selector ?? '' };
  const warn = (text: string): void => writeLines(context.stderr, [text]);
  const selected = await findFleet(cluster, scope, words, warn);
  const fleet = selected.filter(({ kind }) => canTake(kind, pause));
  for (const kind of new Set(selected.map((found) => found.kind))) {
    if (!canTake(kind, pause))
      warn(`warning: ${kind.plural} take neither --replicas nor --only, so they are left as they are`);
  }
  if (fleet.length === 0) throw new Error(`no policy is selected by ${scopeText(scope)}`);
  const change = (pauses: Pauses): Pauses =>
    pause ? withFleetPause(pauses, scope, pause) : withoutFleetPause(pauses, scope);
  return editFleet(fleet, scope, { cluster, pause, change: flags.force ? replace : change }, context);
}
