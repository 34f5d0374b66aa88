import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { toolPath } from '@tideline/tools/toolchain';
import { createApiConnection, type ApiConnection, type Credentials } from './api-connection.ts';
import { writeKubeconfig } from './control-plane.ts';
import { createLocate } from './discovery.ts';
import { createObjects, type Objects } from './objects.ts';
import { runProcess } from './process.ts';

export interface Scope extends Objects {
  /** An administrator's kubeconfig, whose context names this namespace. */
  kubeconfig: string;
  /** Gives standard output. Throws with standard error if kubectl fails. */
  kubectl(args: string[], input?: string): Promise<string>;
}

export interface Namespace extends Scope {
  name: string;
  /** Creates a ServiceAccount with no rights, unless it exists, and gives credentials for it. */
  serviceAccount(name: string): Promise<{ token: string; kubeconfig: string }>;
}

export interface ClusterAccess extends Scope, Credentials, Pick<ApiConnection, 'request'> {
  /** Creates a namespace whose name starts with `prefix`. */
  newNamespace(prefix?: string): Promise<Namespace>;
  /** One that exists. */
  namespace(name: string): Namespace;
}

/** Helpers for a running cluster. They keep their files in `dir`. */
export function accessCluster({ url, token, ca }: Credentials, dir: string): ClusterAccess {
  const credentials = { url, token, ca };
  const api = createApiConnection(credentials);
  const locate = createLocate(api);
  const namespaces = new Map<string, Namespace>();

  function scope(name?: string): Scope {
    const kubeconfig = writeKubeconfig(join(dir, name ? `kubeconfig-${name}` : 'kubeconfig'), credentials, name);
    const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(dir, 'kubectl-cache'), KUBERC: 'off' };
    async function kubectl(args: string[], input?: string): Promise<string> {
      const { code, stdout, stderr } = await runProcess(await toolPath('kubectl'), args, { env, input });
      if (code !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
      return stdout;
    }
    return { ...createObjects(api, locate, name), kubeconfig, kubectl };
  }

  async function serviceAccount(home: string, name: string): ReturnType<Namespace['serviceAccount']> {
    await namespace(home).apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } });
    const path = `/api/v1/namespaces/${home}/serviceaccounts/${name}/token`;
    const { status } = await api.request<{ status: { token: string } }>('POST', path, { body: { spec: {} } });
    const file = join(dir, `kubeconfig-${home}.${name}`);
    return { token: status.token, kubeconfig: writeKubeconfig(file, { ...credentials, token: status.token }, home) };
  }

  function namespace(name: string): Namespace {
    const found = namespaces.get(name) ?? {
      ...scope(name),
      name,
      serviceAccount: (account: string) => serviceAccount(name, account),
    };
    namespaces.set(name, found);
    return found;
  }

  return {
    ...scope(),
    ...credentials,
    request: (method, path, options) => api.request(method, path, options),
    namespace,
    async newNamespace(prefix = 'test') {
      const name = `${prefix}-${randomBytes(4).toString('hex')}`;
      await api.request('POST', '/api/v1/namespaces', { body: { metadata: { name } } });
      return namespace(name);
    },
  };
}
