import { once } from 'node:events';
import { InvalidField } from '@tideline/contracts';
import { ActuatorService } from '@tideline/contracts/actuator';
import { DeciderService } from '@tideline/contracts/decider';
import { Health } from '@tideline/contracts/external/external/grpc/health';
import { startTelemetry } from '@tideline/telemetry';
import { runProcess, toolPath } from '@tideline/test/stack';
import { expect, it, onTestFinished } from 'vitest';
import { implement, isLoopback, RpcError } from './index.ts';
import { dial, serve } from './testing/endpoints.ts';

const echo = ({ questions }) => ({ answers: questions.map(({ id }) => ({ id })) });

async function decider(decide, options?, serverOptions?) {
  const server = await serve(implement(DeciderService, { decide }, options), serverOptions);
  return { server, client: dial(DeciderService, { address: server.address, token: 'secret\n' }) };
}

it('carries plain data, metadata and a token', async () => {
  const { client } = await decider((request, call) => ({
    answers: [request.questions[0].id, call.method, call.metadata('a'), call.metadata('authorization')].map((id) => ({
      id,
    })),
  }));
  const { answers } = await client.decide({ questions: [{ id: 'q' }] }, { metadata: { a: 'b' } });
  expect(answers.map(({ id }) => id)).toEqual(['q', 'Decide', 'b', 'Bearer secret']);
});

it('sends a received message in which parts were replaced by plain data', async () => {
  const { client } = await decider(echo);
  const received = await client.decide({ questions: [{ id: 'q' }] });
  const failure = { code: 'Stale', message: 'late' };
  const reasons = [{ code: 'A', message: 'b', values: {} }];
  const edited = {
    ...received,
    answers: [{ ...received.answers[0], reasons, kind: { case: 'failure', value: failure } }],
  };
  const second = await decider(() => edited);
  expect((await second.client.decide({})).answers).toMatchObject([{ id: 'q', reasons, kind: { value: failure } }]);
});

it.each([
  [new InvalidField('questions[0].id', 'is empty'), 'InvalidArgument', 'questions[0].id: is empty'],
  [new RpcError('NotFound', 'no “mailer”, 100%'), 'NotFound', 'no “mailer”, 100%'],
  [new RpcError('NotFound', 'x'.repeat(1e6)), 'NotFound', 'x'.repeat(800)],
  [new Error('password=1'), 'Internal', "internal error: see the server's log"],
])('turns error %# into its status', async (error, code, message) => {
  const { client } = await decider(() => Promise.reject(error));
  await expect(client.decide({})).rejects.toMatchObject({ name: 'RpcError', code, message });
});

it('logs an unexpected error, and counts calls by their result', async () => {
  const lines: string[] = [];
  const process = await startTelemetry({ env: {}, version: '1', logSink: { write: (line) => void lines.push(line) } });
  onTestFinished(process.shutdown);
  const { client } = await decider(() => JSON.parse('{'), {}, { telemetry: process.forService('decider') });
  await expect(client.decide({})).rejects.toMatchObject({ code: 'Internal' });
  expect(lines.join()).toContain('SyntaxError');
  expect(await process.metricsText()).toMatch(/duration_seconds_count{method="Decide",code="Internal".*} 1/);
});

it('runs the guard before the handler', async () => {
  let handled = false;
  const guard = () => Promise.reject(new RpcError('PermissionDenied', 'no'));
  const { client } = await decider(() => ({ answers: [], handled: (handled = true) }), { guard });
  await expect(client.decide({})).rejects.toMatchObject({ code: 'PermissionDenied' });
  expect(handled).toBe(false);
});

it('refuses a message over 4 MiB in either direction, and an unknown service', async () => {
  const id = 'x'.repeat(5 << 20);
  const { client, server } = await decider(() => ({ answers: [{ id }] }));
  await expect(client.decide({ questions: [{ id }] })).rejects.toMatchObject({ code: 'ResourceExhausted' });
  await expect(client.decide({})).rejects.toMatchObject({ code: 'ResourceExhausted' });
  const other = dial(ActuatorService, { address: server.address });
  await expect(other.apply({})).rejects.toMatchObject({ code: 'Unimplemented' });
});

it('tells the handler when the caller gives up', async () => {
  const signals: AbortSignal[] = [];
  const { client } = await decider((_request, { signal }) => once(signals[signals.push(signal) - 1]!, 'abort'));
  const caller = new AbortController();
  const pending = client.decide({}, { signal: caller.signal });
  await expect.poll(() => signals.length).toBe(1);
  caller.abort();
  await expect(pending).rejects.toMatchObject({ code: 'Canceled' });
  await expect.poll(() => signals[0]?.aborted).toBe(true);
  await expect(client.decide({}, { timeoutMs: 50 })).rejects.toMatchObject({ code: 'DeadlineExceeded' });
});

it('reports its health, and at shutdown finishes calls and ends streams', async () => {
  const [entered, release] = [Promise.withResolvers<undefined>(), Promise.withResolvers<object>()];
  const { client, server } = await decider(() => (entered.resolve(undefined), release.promise));
  const health = dial(Health, { address: server.address });
  await expect(health.check({ service: 'nothing' })).rejects.toMatchObject({ code: 'NotFound' });
  const statuses = health.watch({ service: DeciderService.typeName })[Symbol.asyncIterator]();
  expect((await statuses.next()).value).toMatchObject({ status: 1 });
  server.setServing(false);
  expect((await statuses.next()).value).toMatchObject({ status: 2 });

  const pending = client.decide({});
  await entered.promise;
  const stopped = server.shutdown();
  await expect(statuses.next()).rejects.toMatchObject({ code: 'Unavailable', message: 'the server is shutting down' });
  release.resolve({ answers: [{ id: 'done' }] });
  expect((await pending).answers[0]?.id).toBe('done');
  await stopped;
});

it('lets grpcurl list, describe and call', async () => {
  const { server } = await decider(echo);
  const grpcurl = async (flags: string[], ...args: string[]) => {
    const result = await runProcess(await toolPath('grpcurl'), ['-plaintext', ...flags, server.address, ...args]);
    return result.stdout + result.stderr;
  };
  expect(await grpcurl([], 'list')).toContain('tideline.v1.DeciderService');
  expect(await grpcurl([], 'describe', 'tideline.v1.Reason')).toContain('map<string, double> values');
  expect(await grpcurl([], 'describe', 'tideline.v1.Nothing')).toContain('not found');
  expect(await grpcurl([], 'grpc.health.v1.Health/Check')).toContain('"SERVING"');
  const request = '{"questions": [{"id": "q", "decideAtMs": 1}, {"id": "r", "decide_at_ms": 1}]}';
  const answer = await grpcurl(['-d', request], 'tideline.v1.DeciderService/Decide');
  expect(JSON.parse(answer)).toEqual({ answers: [{ id: 'q' }, { id: 'r' }] });
});

it('listens beyond loopback only with TLS, and names a port that is taken', async () => {
  expect(['localhost', '127.8.0.1', '::1'].every(isLoopback)).toBe(true);
  expect(['0.0.0.0', '::', '10.0.0.1', '127.0.0.1.example.com', ''].some(isLoopback)).toBe(false);
  await expect(decider(echo, {}, { host: '0.0.0.0' })).rejects.toThrow('without TLS');
  const { server } = await decider(echo);
  await expect(decider(echo, {}, { port: server.port })).rejects.toThrow(`cannot listen on ${server.address}`);
});
