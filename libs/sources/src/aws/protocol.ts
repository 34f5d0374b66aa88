import aws4 from 'aws4';
import { FORM_HEADERS } from '../cloud/access-token.ts';
import { rootOf, textAt } from '../cloud/xml.ts';
import type { OperatorOptions } from '../factory.ts';
import type { HttpReply, HttpRequest } from '../http-client/index.ts';
import { httpUrlOf } from '../http-client/url.ts';
import { SourceError, type FailureReason } from '../source-error.ts';

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

/** Each service's prefix in host names, which is also its name in signatures. */
export const SIGNING_NAMES = { SQS: 'sqs', CloudWatch: 'monitoring', Kinesis: 'kinesis', STS: 'sts' };

export type AwsService = keyof typeof SIGNING_NAMES;

const DOMAINS: [regionPrefix: string, domain: string][] = [
  ['cn-', 'amazonaws.com.cn'],
  ['eusc-', 'amazonaws.eu'],
  ['us-iso-', 'c2s.ic.gov'],
  ['us-isob-', 'sc2s.sgov.gov'],
];

/** The endpoint that the operator has set in the variables of AWS's SDKs. */
export function operatorEndpointOf(service: AwsService, env: OperatorOptions['env']): URL | undefined {
  const address = [env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`], env.AWS_ENDPOINT_URL].find(Boolean);
  return address === undefined ? undefined : httpUrlOf(address);
}

export function regionalEndpointOf(service: AwsService, region: string, env: OperatorOptions['env']): URL {
  const isSet = (name: string): boolean => env[name]?.toLowerCase() === 'true';
  // GovCloud's usual endpoints are its FIPS ones.
  const fips = isSet('AWS_USE_FIPS_ENDPOINT') && !region.startsWith('us-gov-') ? '-fips' : '';
  const commercial = isSet('AWS_USE_DUALSTACK_ENDPOINT') ? 'api.aws' : 'amazonaws.com';
  const domain = DOMAINS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? commercial;
  return httpUrlOf(`https://${SIGNING_NAMES[service]}${fips}.${region}.${domain}`);
}

export interface Signer {
  keys: AwsKeys;
  signingName: string;
  region: string;
  nowMs: number;
}

export const amzDateOf = (timeMs: number): string => new Date(timeMs).toISOString().replace(/[-:]|\.\d+/g, '');

/** Adds Signature Version 4. */
export function signed(request: HttpRequest, { keys, signingName, region, nowMs }: Signer): HttpRequest {
  const url = httpUrlOf(request.url);
  const { method = 'GET', body } = request;
  const headers = { ...request.headers, 'x-amz-date': amzDateOf(nowMs) };
  const target = { host: url.host, path: url.pathname + url.search };
  const result = aws4.sign({ ...target, method, headers, body, service: signingName, region }, keys);
  // The client writes these two itself, with the same values.
  const sent = Object.entries(result.headers ?? {})
    .map(([name, value]): [string, string] => [name.toLowerCase(), String(value)])
    .filter(([name]) => name !== 'host' && name !== 'content-length');
  return { ...request, url: url.origin + (result.path ?? ''), headers: Object.fromEntries(sent) };
}

const MAX_REPLY_BYTES = 256 * 1024;

/** A call in the Query protocol, whose replies are XML. */
export function queryCall(url: URL, form: Record<string, string | undefined>, signal: AbortSignal): HttpRequest {
  const given = Object.entries(form).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const body = new URLSearchParams(given).toString();
  return { url, method: 'POST', headers: FORM_HEADERS, body, maxBytes: MAX_REPLY_BYTES, signal };
}

export function jsonCall(
  url: URL,
  { target, version, input }: { target: string; version: '1.0' | '1.1'; input: object },
  signal: AbortSignal,
): HttpRequest {
  const headers = { 'content-type': `application/x-amz-json-${version}`, 'x-amz-target': target };
  return { url, method: 'POST', headers, body: JSON.stringify(input), maxBytes: MAX_REPLY_BYTES, signal };
}

/** The code of an error in either protocol. */
function errorCodeOf(reply: HttpReply): string {
  if (reply.status < 400) return '';
  const code =
    /"__type"\s*:\s*"(?:[\w.]*#)?([\w.]{1,80})/.exec(reply.text)?.[1] ??
    /<Code>([\w.]{1,80})<\/Code>/.exec(reply.text)?.[1];
  return code ?? '';
}

export const isThrottled = (reply: HttpReply): boolean => /Throttl|OverLimit|LimitExceeded/.test(errorCodeOf(reply));

const REASONS: [RegExp, FailureReason][] = [
  [/QueueDoesNotExist|NonExistentQueue|ResourceNotFound/, 'NotFound'],
  [/Throttl/, 'RateLimited'],
  [/AccessDenied|Credential|Signature|Token|Security|UnrecognizedClient|AccessKey|IDPRejected/, 'AuthenticationFailed'],
];

/** Throws unless the status is 2xx. AWS quotes the signed request in some messages, so most give only their code. */
export function expectSuccess(reply: HttpReply, action: string): HttpReply {
  const { status } = reply;
  if (status >= 200 && status < 300) return reply;
  const code = errorCodeOf(reply);
  const byStatus = status === 403 ? 'AuthenticationFailed' : 'QueryFailed';
  const reason =
    REASONS.find(([pattern]) => pattern.test(code))?.[1] ?? (status >= 500 ? 'SourceUnreachable' : byStatus);
  const mistake = /^(ValidationError|InvalidParameter)/.test(code) && textAt(rootOf(reply), 'Error/Message');
  const detail = mistake ? `${code}: ${mistake.slice(0, 300)}` : code || `status ${String(status)}`;
  throw new SourceError(reason, `cannot ${action}: ${detail}`);
}
