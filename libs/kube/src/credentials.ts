import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import type { ClusterAccess, KubeUser } from './kubeconfig.ts';

export interface Credentials {
  headers: Record<string, string | string[]>;
  tls: { ca: string | undefined; cert: string | undefined; key: string | undefined };
}

/** Reads files anew each time. `refused` drops what a plugin has cached. */
export type ReadCredentials = (refused: boolean) => Promise<Credentials>;

interface Plugin {
  applyAuthentication(user: KubeUser, options: RequestOptions): Promise<void>;
}

export function createCredentialsReader(access: ClusterAccess): ReadCredentials {
  const { cluster, user } = access;
  let plugin: Plugin | undefined;
  return async (refused) => {
    const granted: RequestOptions & { cert?: string; key?: string } = { headers: {} };
    if (!plugin || refused) plugin = await loadPlugin(access);
    await plugin?.applyAuthentication(user, granted);
    return {
      headers: { ...(await headersOf(user)), ...(granted.headers as Record<string, string>) },
      tls: {
        ca: await readPem(cluster.caData, cluster.caFile),
        cert: granted.cert ?? (await readPem(user.certData, user.certFile)),
        key: granted.key ?? (await readPem(user.keyData, user.keyFile)),
      },
    };
  };
}

async function loadPlugin({ cluster, user }: ClusterAccess): Promise<Plugin | undefined> {
  if (user.exec) return new (await import('@kubernetes/client-node/dist/exec_auth.js')).ExecAuth();
  if (!user.authProvider) return undefined;
  // Only the older auth providers, such as OIDC, are worth the whole KubeConfig.
  const config = new (await import('@kubernetes/client-node/dist/config.js')).KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  return { applyAuthentication: (_user, options) => config.applyToHTTPSOptions(options) };
}

async function headersOf(user: KubeUser): Promise<Credentials['headers']> {
  const headers: Credentials['headers'] = {};
  const token = user.tokenFile ? await readFile(user.tokenFile, 'utf8') : user.token;
  if (token) headers.Authorization = `Bearer ${token.trim()}`;
  else if (user.username) {
    headers.Authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  }
  if (user.impersonateUser) headers['Impersonate-User'] = user.impersonateUser;
  if (user.impersonateGroups) headers['Impersonate-Group'] = user.impersonateGroups;
  return headers;
}

async function readPem(base64: string | undefined, path: string | undefined): Promise<string | undefined> {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return path ? readFile(path, 'utf8') : undefined;
}
