import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { DeciderService } from '@tideline/contracts/decider';
import { ExternalScaler } from '@tideline/contracts/external/external/externalscaler';
import { consistently, eventually, freePort } from '@tideline/test/stack';
import { describe, expect, it, onTestFinished } from 'vitest';
import { asIs, pathOf } from './codec.ts';
import { implement, parseAddresses, RpcError } from './index.ts';
import { dial, serve } from './testing/endpoints.ts';

const replica = (id: string, options?) =>
  serve(implement(DeciderService, { decide: () => ({ answers: [{ id }] }) }), options);

async function answerers(client) {
  const responses = await Promise.all([1, 2, 3, 4].map(() => client.decide({})));
  return [...new Set(responses.map(({ answers }) => answers[0].id))].sort();
}

it('fails a reply whose status is an error, unless it was told not to wait for that', async () => {
  const server = new Server();
  const answerThenFail = (call) => {
    call.write(Buffer.alloc(0));
    call.emit('error', { code: 14, details: 'gone' });
  };
  server.register(pathOf(DeciderService.method.decide), answerThenFail, asIs, asIs, 'serverStream');
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  const address = `127.0.0.1:${port}`;
  await expect(dial(DeciderService, { address }).decide({})).rejects.toMatchObject({ code: 'Unavailable' });
  expect(await dial(DeciderService, { address, replyBeforeStatus: true }).decide({})).toMatchObject({ answers: [] });
});

describe('balancing', () => {
  it('takes turns over a list, and goes on without a replica that stops', async () => {
    const [a, b] = [await replica('a'), await replica('b')];
    const client = dial(DeciderService, { address: `${a.address}, ${b.address}` });
    await expect.poll(() => answerers(client)).toEqual(['a', 'b']);
    await a.shutdown();
    await expect.poll(() => answerers(client)).toEqual(['b']);
  });

  it('finds a new replica behind a name, and keeps the known ones while DNS is down', async () => {
    const port = await freePort();
    await replica('a', { port });
    await replica('b', { port, host: '127.0.0.2' });
    const answers = [new Error('no such name'), ['127.0.0.1'], ['127.0.0.1', '127.0.0.2'], new Error('DNS is down')];
    let [step, lastAsked] = [0, 0];
    const lookup = async () => {
      const answer = answers[(lastAsked = step)]!;
      if (answer instanceof Error) throw answer;
      return answer;
    };
    const client = dial(DeciderService, { address: `decider.invalid:${port}`, lookup });
    await expect(client.decide({})).rejects.toThrow('cannot resolve decider.invalid: no such name');
    step = 1;
    await expect.poll(() => answerers(client)).toEqual(['a']);
    step = 2;
    await expect.poll(() => answerers(client)).toEqual(['a', 'b']);
    step = 3;
    await expect.poll(() => lastAsked).toBe(3);
    expect(await answerers(client)).toEqual(['a', 'b']);
  });

  it('fails at once while the server is down, and recovers when it is up', async () => {
    const port = await freePort();
    const client = dial(DeciderService, { address: `127.0.0.1:${port}` });
    await expect(client.decide({})).rejects.toMatchObject({ code: 'Unavailable' });
    await replica('a', { port });
    await eventually(() => client.decide({}));
    client.close();
    await expect(client.decide({})).rejects.toMatchObject({ code: 'Canceled' });
  });

  it('reads addresses', () => {
    expect(parseAddresses('dns:///a.b:1,[::1]:2')).toEqual([
      { host: 'a.b', port: 1 },
      { host: '::1', port: 2 },
    ]);
    for (const text of ['', 'a', 'a:0', 'a:70000', 'http://a:1', 'unix:/a']) {
      expect(() => parseAddresses(text)).toThrow('write host:port');
    }
  });
});

describe('streams', () => {
  async function streaming(streamIsActive) {
    const server = await serve(implement(ExternalScaler, { streamIsActive }));
    return dial(ExternalScaler, { address: server.address });
  }

  it('delivers every message before the end, or before the error', async () => {
    const client = await streaming(async function* ({ name }) {
      for (let count = 0; count < 100; count++) yield { result: true };
      if (name) throw new RpcError('Aborted', name);
    });
    expect(await Array.fromAsync(client.streamIsActive({}))).toHaveLength(100);
    let count = 0;
    const read = async () => {
      for await (const { result } of client.streamIsActive({ name: 'enough' })) count += Number(result);
    };
    await expect(read()).rejects.toMatchObject({ code: 'Aborted', message: 'enough' });
    expect(count).toBe(100);
  });

  it('holds the producer back for a slow reader, and stops it when the reader leaves', async () => {
    let [produced, finished] = [0, false];
    const client = await streaming(async function* () {
      try {
        for (;;) yield { result: ++produced > 0 };
      } finally {
        finished = true;
      }
    });
    const reader = client.streamIsActive({})[Symbol.asyncIterator]();
    await reader.next();
    await eventually(() => {
      const before = produced;
      return consistently(() => produced === before, 300);
    });
    await reader.return?.();
    await expect.poll(() => finished).toBe(true);
  });

  it('ends a quiet stream on abort, on its deadline and on close', async () => {
    const client = await streaming(async function* () {
      yield await new Promise(() => undefined);
    });
    const read = (options?) => Array.fromAsync(client.streamIsActive({}, options));
    const lasting = read();
    await expect(read({ signal: AbortSignal.timeout(100) })).rejects.toMatchObject({ code: 'Canceled' });
    await expect(read({ timeoutMs: 100 })).rejects.toMatchObject({ code: 'DeadlineExceeded' });
    client.close();
    await expect(lasting).rejects.toMatchObject({ code: 'Canceled' });
  });
});
