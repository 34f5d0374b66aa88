import { once } from 'node:events';
import { InvalidField } from '@tideline/contracts';
import { ActuatorService } from '@tideline/contracts/actuator';
import { DeciderService } from '@tideline/contracts/decider';
import { startTelemetry } from '@tideline/telemetry';
import { expect, it, onTestFinished } from 'vitest';
import { implement, requirePeer } from './index.ts';
import { dial, serve } from './testing/endpoints.ts';

/** The local client has an address at which nothing listens. */
async function decider(decide, options?, serverOptions?) {
  const server = await serve(implement(DeciderService, { decide }, options), serverOptions);
  const local = dial(DeciderService, { address: '127.0.0.1:1', local: server.local });
  return { server, local, remote: dial(DeciderService, { address: server.address }) };
}

it('gives both ends the messages that a socket would, as copies', async () => {
  const seen: object[] = [];
  const answers = [{ reasons: [{ code: 'A', values: { a: 1 } }], kind: { case: 'replicas', value: { replicas: 2 } } }];
  const { local, remote } = await decider((request) => (seen.push(request), { answers, stray: true }));
  const question = {
    decideAtMs: undefined,
    kind: { case: 'replicas', value: { observation: { replicas: 1 } } },
  } as const;
  const replies = [await local.decide({ questions: [question] }), await remote.decide({ questions: [question] })];
  expect(seen[0]).toStrictEqual(seen[1]);
  expect(replies[0]).toStrictEqual(replies[1]);
  expect(replies[0]?.answers[0]?.reasons).not.toBe(answers[0]?.reasons);
});

it.for([1.5, 2 ** 31, NaN])('refuses a count of %d in either direction', async (replicas) => {
  const { local } = await decider(() => ({ answers: [{ kind: { case: 'replicas', value: { replicas } } }] }));
  const questions = [{ kind: { case: 'replicas', value: { observation: { replicas } } } } as const];
  await expect(local.decide({ questions })).rejects.toMatchObject({ code: 'InvalidArgument' });
  await expect(local.decide({})).rejects.toMatchObject({ code: 'Internal' });
});

it('keeps the guard, the errors and the metrics', async () => {
  const process = await startTelemetry({ env: {}, version: '1', logLevel: 'silent' });
  onTestFinished(process.shutdown);
  const refuse = () => Promise.reject(new InvalidField('questions', 'is empty'));
  const open = await decider(refuse, {}, { telemetry: process.forService('decider') });
  await expect(open.local.decide({})).rejects.toMatchObject({ code: 'InvalidArgument' });
  expect(await process.metricsText()).toMatch(/duration_seconds_count{method="Decide",code="InvalidArgument".*} 1/);
  const guarded = await decider(refuse, { guard: requirePeer('tideline-observer') });
  await expect(guarded.local.decide({})).rejects.toMatchObject({ code: 'Unauthenticated' });
});

it('ends a call at its deadline or when the client closes, and refuses one after a shutdown', async () => {
  const signals: AbortSignal[] = [];
  const { server, local } = await decider((_request, { signal }) => once(signals[signals.push(signal) - 1]!, 'abort'));
  await expect(local.decide({}, { timeoutMs: 1 })).rejects.toMatchObject({ code: 'DeadlineExceeded' });
  const pending = local.decide({});
  await expect.poll(() => signals.length).toBe(2);
  await server.shutdown();
  await expect(local.decide({})).rejects.toMatchObject({ code: 'Unavailable' });
  local.close();
  await expect(pending).rejects.toMatchObject({ code: 'Canceled' });
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
});

it('streams what came before a deadline', async () => {
  async function* applyEach(_request, { signal }) {
    yield { outcomes: [{ index: 1 }] };
    await once(signal, 'abort');
  }
  const { address, local } = await serve(implement(ActuatorService, { applyEach } as never));
  const stream = dial(ActuatorService, { address, local }).applyEach({}, { timeoutMs: 20 })[Symbol.asyncIterator]();
  expect((await stream.next()).value).toMatchObject({ outcomes: [{ index: 1 }] });
  await expect(stream.next()).rejects.toMatchObject({ code: 'DeadlineExceeded' });
});
