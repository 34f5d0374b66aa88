import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connectKube, KubeError, type KubeClient } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import { ProviderError, type ProviderContext, type ProviderSetup } from '../provider.ts';

/** The cluster that holds a pool's Cluster API objects. */
export interface ManagementCluster {
  using<T>(work: (kube: KubeClient) => Promise<T>): Promise<T>;
  close(): void;
}

export function ownCluster({ kube }: ProviderContext): ManagementCluster {
  return { using: (work) => work(kube), close: () => undefined };
}

/** Connects with the kubeconfig in one of the operator's folders, and again whenever that file has changed. */
export function mountedCluster(
  directory: string,
  { clock, telemetry, env, tlsRoot }: ProviderSetup,
): ManagementCluster {
  const kubeconfig = join(tlsRoot, directory, 'kubeconfig');
  let current: { text: string; client: Promise<KubeClient> } | undefined;
  let closed = false;

  function disconnect(): void {
    current?.client.then((client) => client.close()).catch(() => undefined);
    current = undefined;
  }

  async function connect(): Promise<KubeClient> {
    try {
      // The client itself rereads the files that a kubeconfig names, but not what is written in it.
      const text = await readFile(kubeconfig, 'utf8');
      if (closed) throw new Error('the provider is closed');
      if (current?.text !== text) disconnect();
      current ??= { text, client: connectKube({ kubeconfig, env, clock, telemetry }) };
      return await current.client;
    } catch (error) {
      disconnect();
      const message = `cannot use the kubeconfig of management cluster ${directory}: ${errorMessage(error)}`;
      throw new ProviderError('ProviderRefused', message);
    }
  }

  return {
    async using(work) {
      try {
        return await work(await connect());
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        const { status, reason, message, causes } = error;
        throw new KubeError(status, reason, `management cluster ${directory}: ${message}`, causes);
      }
    },
    close() {
      closed = true;
      disconnect();
    },
  };
}
