import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Write {
  verb: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  user: string;
  userAgent: string;
  code: number;
  /** When the request arrived, in milliseconds since the epoch. */
  atMs: number;
}

interface AuditEvent {
  verb: string;
  objectRef?: Pick<Write, 'resource' | 'subresource' | 'namespace' | 'name'>;
  user: { username: string };
  userAgent?: string;
  responseStatus?: { code: number };
  requestReceivedTimestamp: string;
}

/** Flags that make the API server log every write but its own. */
export function auditFlags(dir: string): string[] {
  const policy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [
      { level: 'None', users: ['system:apiserver'] },
      { level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
    ],
  };
  writeFileSync(join(dir, 'audit-policy.json'), JSON.stringify(policy));
  return [`--audit-policy-file=${join(dir, 'audit-policy.json')}`, `--audit-log-path=${join(dir, 'audit.log')}`];
}

/** The writes so far, less those of the stack's own helpers, of kubectl and of the control plane. */
export function readWrites(dir: string): Write[] {
  const path = join(dir, 'audit.log');
  if (!existsSync(path)) throw new Error('start the cluster with { audit: true } to count writes');
  const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
  return lines
    .map((line) => JSON.parse(line) as AuditEvent)
    .map((event) => ({
      verb: event.verb,
      resource: event.objectRef?.resource ?? '',
      subresource: event.objectRef?.subresource,
      namespace: event.objectRef?.namespace,
      name: event.objectRef?.name,
      user: event.user.username,
      userAgent: event.userAgent ?? '',
      code: event.responseStatus?.code ?? 0,
      atMs: Date.parse(event.requestReceivedTimestamp),
    }))
    .filter(({ userAgent }) => !/^(test-stack|kubectl|kube-controller-manager|kube-scheduler)\b/.test(userAgent));
}
