import { join } from 'node:path';
import type { Plain } from '@tideline/contracts';
import {
  CloudProvider,
  InstanceStatus_InstanceState as InstanceState,
  type ExternalGrpcNode,
  type Instance as WireInstance,
  type TemplateNode,
} from '@tideline/contracts/external/external/cloud_provider';
import type { ExternalGrpcSettings } from '@tideline/api/node-scaler';
import type { Instance, RawNode } from '@tideline/workloads/nodes';
import type { CallOptions } from '@tideline/kube';
import { createClient, RpcError, type Client, type RpcCode } from '@tideline/rpc';
import { ProviderError, type NodeProvider, type ProviderSetup, type Removal } from './provider.ts';
import { createTemplateCache, TEMPLATE_TIMEOUT_MS, templateOf, type Template } from './template.ts';

type Connection = Client<typeof CloudProvider>;

const TIMEOUT_MS = 15_000;
// Go's gRPC servers hang up on clients that ping more often.
const KEEP_ALIVE_MS = 300_000;
const UNANSWERED = new Set<RpcCode>(['DeadlineExceeded', 'Unavailable', 'Canceled']);

function instanceOf({ id, status }: Plain<WireInstance>): Instance {
  const problem = status?.errorInfo;
  const error = problem?.errorCode ? `${problem.errorCode} ${problem.errorMessage}`.trim() : undefined;
  return { id, providerId: id, nodeName: id, joined: false, error };
}

function wireNodeOf({ metadata: { name, labels = {}, annotations = {} }, spec }: RawNode): Plain<ExternalGrpcNode> {
  return { providerId: spec?.providerID ?? '', name, labels, annotations };
}

function describeNode({ metadata, spec, status }: Plain<TemplateNode>): Template | undefined {
  // Providers make up a host name for the template, which no real node will have.
  const labels = Object.entries(metadata?.labels ?? {}).filter(([key]) => key !== 'kubernetes.io/hostname');
  const taints = (spec?.taints ?? []).map(({ key, value, effect }) => ({ key, value, effect }));
  const offered = Object.entries({ ...status?.capacity, ...status?.allocatable });
  const quantities = offered.map(([name, { text }]) => [name, text] as const);
  return templateOf(Object.fromEntries(labels), taints, Object.fromEntries(quantities));
}

async function readTemplate(client: Connection, id: string): Promise<Template | undefined> {
  try {
    const reply = await client.nodeGroupTemplateNodeInfo({ id }, { timeoutMs: TEMPLATE_TIMEOUT_MS });
    const node = reply.nodeBytes ?? reply.nodeInfo;
    return node && describeNode(node);
  } catch (error) {
    if (error instanceof RpcError && error.code === 'Unimplemented') return undefined;
    throw error;
  }
}

function connect({ address, tls }: ExternalGrpcSettings, tlsRoot: string): Connection {
  const file = (name: string): string => join(tlsRoot, tls?.directory ?? '', name);
  return createClient(CloudProvider, {
    address,
    tls: tls && { caFile: file('ca.crt'), certFile: file('tls.crt'), keyFile: file('tls.key') },
    serverName: tls?.serverName,
    timeoutMs: TIMEOUT_MS,
    keepAliveMs: KEEP_ALIVE_MS,
  });
}

// If the provider's ids are not the Nodes' providerIDs, a machine at work looks like one that never joined.
async function checkNoneIsAtWork(client: Connection, group: string, { machines, strangers }: Removal): Promise<void> {
  if (machines.every(({ node }) => node)) return;
  for (const node of strangers) {
    const { nodeGroup } = await client.nodeGroupForNode({ node: wireNodeOf(node) });
    if (nodeGroup?.id !== group) continue;
    const message = `Node ${node.metadata.name} is in the group, but no instance has its providerID or name as id`;
    throw new ProviderError('ProviderRefused', message);
  }
}

/** A client of Cluster Autoscaler's external provider protocol. It never retries: a delta could apply twice. */
export function createExternalGrpcProvider(settings: ExternalGrpcSettings, setup: ProviderSetup): NodeProvider {
  const id = settings.nodeGroup;
  const cached = createTemplateCache<Template>(setup);
  let connection: Connection | undefined;

  async function using<T>(work: (client: Connection) => Promise<T>): Promise<T> {
    try {
      return await work((connection ??= connect(settings, setup.tlsRoot)));
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      const code = UNANSWERED.has(error.code) ? 'ProviderSilent' : 'ProviderRefused';
      const how = code === 'ProviderSilent' ? 'did not answer' : `answered ${error.code}`;
      throw new ProviderError(code, `the node provider at ${settings.address} ${how}: ${error.message}`);
    }
  }

  async function remove(client: Connection, removal: Removal, call: CallOptions): Promise<void> {
    await checkNoneIsAtWork(client, id, removal);
    const nodes = removal.machines.map(({ instance, node }) =>
      node ? wireNodeOf(node) : { providerId: instance.id, name: instance.id },
    );
    call.beforeSend?.();
    if (nodes.length > 0) {
      await client.nodeGroupDeleteNodes({ id, nodes });
      await removal.onDeleted();
    }
    // AWS refuses this while it still lists the deleted machines. A later step withdraws the requests then.
    if (removal.unfilled > 0) await client.nodeGroupDecreaseTargetSize({ id, delta: -removal.unfilled });
  }

  return {
    listsDeleted: true,
    read: () =>
      using(async (client) => {
        await client.refresh({});
        const { nodeGroups } = await client.nodeGroups({});
        const group = nodeGroups.find((each) => each.id === id);
        if (!group) {
          const known = nodeGroups.slice(0, 10).map((each) => each.id);
          throw new ProviderError('ProviderRefused', `there is no node group "${id}"; it has [${known.join(', ')}]`);
        }
        const { targetSize } = await client.nodeGroupTargetSize({ id });
        const { instances } = await client.nodeGroupNodes({ id });
        const staying = instances.filter(({ status }) => status?.instanceState !== InstanceState.DELETING);
        // A maximum of 0 is a field that the provider left unset.
        const max = group.maxSize > 0 ? group.maxSize : undefined;
        const template = setup.withTemplate ? await cached(id, () => readTemplate(client, id)) : undefined;
        return { size: targetSize, min: group.minSize, max, instances: staying.map(instanceOf), template };
      }),
    grow: (from, to, call) =>
      using(async (client) => {
        const { targetSize } = await client.nodeGroupTargetSize({ id });
        if (targetSize !== from) throw new ProviderError('Stale', 'the node group has been resized since');
        call.beforeSend?.();
        await client.nodeGroupIncreaseSize({ id, delta: to - from });
      }),
    remove: (removal, call) => using((client) => remove(client, removal, call)),
    spare: () => Promise.resolve(),
    close: () => connection?.close(),
  };
}
