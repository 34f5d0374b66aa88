import { createHmac, hash } from 'node:crypto';
import type { WebReply, WebRequest, WebServer } from '@tideline/test/servers';
import { serve } from '../testing/serve.ts';

export const KEYS = { id: 'AKIATESTKEYID', secret: 'sqs/secret+key' };
const ROLE_KEYS = { id: 'ASIAROLEKEYID', secret: 'role-secret' };

export interface SqsServer extends WebServer {
  attributes: Record<string, string>;
}

/** Checks Signature Version 4 over the request as it arrived. */
function isSigned({ method, url, headers, body }: WebRequest): boolean {
  const parts = /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(String(headers.authorization));
  const [, keyId, scope = '', names = '', signature] = parts ?? [];
  const secret = [KEYS, ROLE_KEYS].find(({ id }) => id === keyId)?.secret ?? '';
  const signedHeaders = names.split(';').map((name) => `${name}:${String(headers[name])}\n`);
  const canonical = [method, url.pathname, '', signedHeaders.join(''), names, hash('sha256', body)].join('\n');
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash('sha256', canonical)].join('\n');
  const sign = (key: Buffer, part: string): Buffer => createHmac('sha256', key).update(part).digest();
  return [...scope.split('/'), text].reduce(sign, Buffer.from(`AWS4${secret}`)).toString('hex') === signature;
}

const failure = (status: number, code: string): WebReply => ({ status, json: { __type: `com.amazonaws.sqs#${code}` } });

function assumeRole(): WebReply {
  const expiry = new Date(Date.now() + 3_600_000).toISOString();
  const keys = `<AccessKeyId>${ROLE_KEYS.id}</AccessKeyId><SecretAccessKey>${ROLE_KEYS.secret}</SecretAccessKey>`;
  const credentials = `<Credentials>${keys}<SessionToken>session</SessionToken><Expiration>${expiry}</Expiration></Credentials>`;
  return { body: `<AssumeRoleResponse><AssumeRoleResult>${credentials}</AssumeRoleResult></AssumeRoleResponse>` };
}

/** The JSON protocol of SQS for one queue named "mail", and AssumeRole of STS. */
export async function serveSqs(visible: number, inFlight: number, delayed: number): Promise<SqsServer> {
  const attributes = {
    ApproximateNumberOfMessages: String(visible),
    ApproximateNumberOfMessagesNotVisible: String(inFlight),
    ApproximateNumberOfMessagesDelayed: String(delayed),
  };
  const server = await serve((request) => {
    if (!isSigned(request)) return failure(403, 'SignatureDoesNotMatch');
    if (request.body.includes('Action=AssumeRole')) return assumeRole();
    const { QueueName, QueueUrl } = JSON.parse(request.body) as Record<string, string | undefined>;
    if (QueueName === 'mail') return { json: { QueueUrl: `${request.url.origin}/123456789012/mail` } };
    return QueueUrl?.endsWith('/mail') ? { json: { Attributes: attributes } } : failure(400, 'QueueDoesNotExist');
  });
  return { ...server, attributes };
}
