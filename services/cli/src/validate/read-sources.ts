import type { AutoscalerSpec } from '@tideline/api/autoscaler';
import { hasSource, readWarnings, signalWarnings, type Signal, type WarnedPolicy } from '@tideline/api/signal';
import { sourceNameOf, sourceTraits } from '@tideline/api/sources';
import { defaultSignals, type Worker } from '@tideline/api/worker';
import { errorMessage } from '@tideline/telemetry';
import { DEFAULT_TARGET_API_VERSION } from '@tideline/api/schema';
import { mapLimited } from '@tideline/timing';
import { namespaceOf, tryCluster, type Cluster } from '../client/cluster.ts';
import type { CliContext } from '../context.ts';
import { figure } from '../inspect/wording.ts';
import type { ClientFlags } from '../options/client-flags.ts';
import { openSourceReader, type Read, type SourceReader } from './source-reader.ts';

export interface ValidManifest {
  kind: string;
  metadata: { name?: string; namespace?: string | null };
  spec: Pick<AutoscalerSpec, 'signals' | 'targetRef'>;
}

export interface SourceCheck {
  object: string;
  signal: string;
  source: string;
  outcome: 'read' | 'empty' | 'skipped' | 'failed';
  detail: string;
  value?: number;
  /** Those that only the server or a Secret shows. */
  warnings?: string[];
}

type ReadVerdict = Pick<SourceCheck, 'outcome' | 'detail' | 'value' | 'warnings'>;

const READS_AT_ONCE = 8;

function signalsOf(manifest: ValidManifest): Signal[] {
  if (manifest.kind !== 'Worker') return manifest.spec.signals ?? [];
  const worker = manifest as unknown as Worker;
  return worker.spec.autoscale?.signals ?? defaultSignals(worker);
}

function policyOf(manifest: ValidManifest): WarnedPolicy {
  const policy = manifest.kind === 'Worker' ? (manifest as unknown as Worker).spec.autoscale : manifest.spec;
  return { ...policy, signals: signalsOf(manifest) };
}

async function podSelectorOf(
  cluster: Cluster | Error,
  manifest: ValidManifest,
  namespace: string,
): Promise<string | undefined> {
  const self = { apiVersion: 'tideline.dev/v1alpha1', kind: manifest.kind, name: manifest.metadata.name ?? '' };
  const { apiVersion = DEFAULT_TARGET_API_VERSION, kind, name } = manifest.spec.targetRef ?? self;
  const resource = cluster instanceof Error ? undefined : await cluster.kube.discover(apiVersion, kind);
  if (cluster instanceof Error || !resource) return undefined;
  const scale = await cluster.kube.get<{ status?: { selector?: string } }>(
    resource,
    { namespace, name },
    { subresource: 'scale' },
  );
  return scale?.status?.selector;
}

async function outcomeOf(reader: SourceReader, read: Read, policy: WarnedPolicy): Promise<ReadVerdict> {
  if (sourceTraits(read.signal).needsPods && !read.podSelector)
    return { outcome: 'skipped', detail: "it reads the target's pods, and the target is not in the cluster yet" };
  const { value, error, ...warned } = await reader.read(read);
  if (error !== undefined) return { outcome: 'failed', detail: error };
  if (value === undefined) return { outcome: 'empty', detail: 'it has no data, which is not the same as 0' };
  const known = signalWarnings(policy).filter(({ signal }) => signal === read.signal.name);
  const warnings = readWarnings(policy, warned).filter((warning) => !known.some(({ message }) => message === warning));
  return { outcome: 'read', detail: figure(value), value, ...(warnings.length > 0 && { warnings }) };
}

/** Reads each source of the manifests once. */
export async function readSources(
  manifests: ValidManifest[],
  flags: ClientFlags,
  context: CliContext,
): Promise<SourceCheck[]> {
  const wanted = manifests.flatMap((manifest) =>
    signalsOf(manifest)
      .filter(hasSource)
      .map((signal) => ({ manifest, signal })),
  );
  if (wanted.length === 0) return [];
  const cluster = await tryCluster(flags, context);
  const reader = await openSourceReader(flags, cluster, context);

  async function read(manifest: ValidManifest, signal: Signal): Promise<ReadVerdict> {
    const namespace = manifest.metadata.namespace || namespaceOf(flags, cluster);
    const podSelector = sourceTraits(signal).needsPods ? await podSelectorOf(cluster, manifest, namespace) : undefined;
    return outcomeOf(
      reader,
      { signal, namespace, policy: manifest.metadata.name ?? '', podSelector },
      policyOf(manifest),
    );
  }

  const checks = await mapLimited(wanted, READS_AT_ONCE, async ({ manifest, signal }): Promise<SourceCheck> => {
    const outcome = await read(manifest, signal).catch((error: unknown): ReadVerdict => ({
      outcome: 'failed',
      detail: errorMessage(error),
    }));
    const object = `${manifest.kind}/${manifest.metadata.name ?? ''}`;
    return { object, signal: signal.name, source: sourceNameOf(signal), ...outcome };
  });
  await reader.close();
  return checks;
}
