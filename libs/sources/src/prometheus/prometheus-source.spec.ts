import { startPrometheus, type PrometheusServer } from '@tideline/test/servers';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeConformance, secret, startTestHub } from '../testing/index.ts';
import { serve } from '../testing/serve.ts';

let server: PrometheusServer;
beforeAll(async () => void (server = await startPrometheus()));
afterAll(() => server.stop());

const spec = (url: string, query: string) => ({
  prometheus: { url, query, auth: { basic: { username: server.username, passwordSecretRef: secret('password') } } },
});
const read = (query: string, url = server.url) =>
  startTestHub({ secrets: { password: server.password } }).read(spec(url, query));

describeConformance('prometheus', () => ({
  port: server.port,
  spec: (address) => spec(`http://${address}/`, 'backlog'),
  secrets: { password: server.password },
  set: (value) => (value ? server.expose(`backlog ${String(value)}`) : server.expose()),
  emptyIsNoData: true,
}));

describe('queries', () => {
  beforeAll(() => server.expose('depth{queue="a&b +"} 2', 'depth{queue="c"} 0.5', 'idle 0'));

  it.for<[string, number | undefined]>([
    ['sum(depth)', 2.5],
    ['depth{queue="a&b +"}', 2],
    ['scalar(sum(depth)) * 2', 5],
    ['idle', 0],
    ['missing', undefined],
    ['scalar(missing)', undefined],
    ['idle / idle', undefined],
    ['1 / 0', undefined],
  ])('%s gives %s', async ([query, value]) => {
    const { measurement, error } = await read(query);
    expect(error ?? measurement).toEqual({ value });
  });

  it('posts a query that is too long for a URL', async () => {
    expect((await read(`sum(depth{queue!="${'&'.repeat(5000)}"})`)).measurement).toEqual({ value: 2.5 });
  });

  it.for<[string, string]>([
    ['depth', 'gives 2 series; wrap it in sum()'],
    ['idle[1m]', 'a scalar or an instant vector'],
    ['"3"', 'a scalar or an instant vector'],
    ['sum(', 'parse error'],
  ])('%s fails', async ([query, message]) => {
    const { error } = await read(query);
    expect(error?.reason).toBe('QueryFailed');
    expect(error?.message).toContain(message);
  });

  it.for([
    { hello: 'world' },
    { status: 'success', isPartial: true, data: { resultType: 'scalar', result: [0, '1'] } },
    { status: 'success', data: { resultType: 'vector', result: [{ histogram: [] }] } },
  ])('takes no value from %j', async (json) => {
    const other = await serve(() => ({ json }));
    expect((await read('up', other.url)).error).toBeDefined();
  });
});
