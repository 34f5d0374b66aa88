import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { describeConformance, secret, startTestHub } from '../testing/index.ts';
import { serve } from '../testing/serve.ts';
import { KEYS, serveSqs } from './sqs-server.fixture.ts';

const credentials = { accessKeyIdSecretRef: secret('id'), secretAccessKeySecretRef: secret('secret') };
const spec = (more = {}) => ({ sqs: { queue: 'mail', region: 'eu-west-1', ...more } });
const read = (endpoint: string, more = {}) =>
  startTestHub({ secrets: KEYS }).read(spec({ endpoint, credentials, ...more }));

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined);
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  vi.stubEnv('AWS_CONFIG_FILE', '/dev/null');
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', '/dev/null');
});
afterEach(() => vi.unstubAllEnvs());

describeConformance('sqs', async () => {
  const { port, attributes } = await serveSqs(0, 0, 0);
  return {
    port,
    spec: (address) => spec({ endpoint: `http://${address}`, credentials }),
    secrets: KEYS,
    set: (value) => (attributes.ApproximateNumberOfMessages = String(value)),
  };
});

it.for([
  [{}, { value: 120, inProgress: 20 }],
  [{ includeInFlight: false }, { value: 100 }],
  [{ includeDelayed: true }, { value: 123, inProgress: 20 }],
])('with %j measures %j', async ([settings, expected]) => {
  const { measurement, error } = await read((await serveSqs(100, 20, 3)).url, settings);
  expect(error ?? measurement).toEqual(expected);
});

it('fails for a missing queue or attribute, and for a huge reply', async () => {
  const { url, attributes } = await serveSqs(1, 1, 1);
  expect((await read(url, { queue: 'typo' })).error?.reason).toBe('NotFound');
  delete attributes.ApproximateNumberOfMessagesNotVisible;
  expect((await read(url)).error?.message).toBe('the reply has no ApproximateNumberOfMessagesNotVisible');
  const huge = await serve(() => ({ body: ' '.repeat(300_000) }));
  expect((await read(huge.url)).error?.message).toContain('is over 256 KiB');
});

it('assumes a role, in a session named after the namespace', async () => {
  const { url, requests } = await serveSqs(2, 0, 0);
  const { measurement, error } = await read(url, { roleArn: 'arn:aws:iam::123456789012:role/reader' });
  expect(error ?? measurement?.value).toBe(2);
  expect(requests[0]?.body).toContain('RoleSessionName=tideline-default');
  expect(requests.at(-1)?.headers['x-amz-security-token']).toBe('session');
});

describe("the observer's own identity", () => {
  async function setUp(cloudIdentityNamespaces: string[]) {
    const aws = await serveSqs(5, 0, 0);
    vi.stubEnv('AWS_ENDPOINT_URL', aws.url);
    vi.stubEnv('AWS_ACCESS_KEY_ID', KEYS.id);
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', KEYS.secret);
    return { aws, tenant: await serveSqs(9, 0, 0), hub: startTestHub({ cloudIdentityNamespaces }) };
  }

  it.for([{}, { roleArn: 'arn:aws:iam::123456789012:role/reader' }])('is refused to others with %j', async (more) => {
    const { aws, hub } = await setUp(['trusted']);
    expect((await hub.read(spec(more))).error?.message).toContain('allow the namespace default');
    expect(aws.requests).toEqual([]);
  });

  it('serves an allowed namespace, but never goes to a host that the policy names', async () => {
    const { tenant, hub } = await setUp(['default']);
    expect(await hub.measure(spec({ queue: `${tenant.url}/123456789012/mail` }))).toMatchObject({ value: 5 });
    expect((await hub.read(spec({ endpoint: tenant.url }))).error?.reason).toBe('InvalidSettings');
    expect(tenant.requests).toEqual([]);
  });
});
