import { afterAll, beforeAll, expect, it } from 'vitest';
import { runCli, runProcess, startService, toolPath, type Service } from '../stack/index.ts';

let decider: Service;

beforeAll(async () => {
  decider = await startService('decider');
});

afterAll(() => decider.stop());

async function grpcurl(method: string[], request?: object) {
  const data = request ? ['-d', '@'] : [];
  return runProcess(await toolPath('grpcurl'), ['-plaintext', ...data, decider.address, ...method], {
    input: JSON.stringify(request ?? {}),
  });
}

const decide = (...questions: object[]) => grpcurl(['tideline.v1.DeciderService/Decide'], { questions });

function question(perReplica: number) {
  const policy = { maxReplicas: 100, signals: [{ name: 'queue', perReplica }] };
  return { replicas: { policy, observation: { readings: [{ signal: 'queue', value: 500 }] } } };
}

it('lists its methods and its health to grpcurl, with no cluster', async () => {
  expect((await grpcurl(['list', 'tideline.v1.DeciderService'])).stdout).toBe('tideline.v1.DeciderService.Decide\n');
  expect((await grpcurl(['grpc.health.v1.Health/Check'])).stdout).toContain('"SERVING"');
});

it('gives a decision with its reasons', async () => {
  const { stdout } = await decide({ id: 'mail', ...question(5) });
  expect(JSON.parse(stdout)).toMatchObject({
    answers: [{ id: 'mail', replicas: { replicas: 100 }, reasons: [{ signal: 'queue', to: 100 }] }],
  });
});

it('fails a bad question alone', async () => {
  const { stdout } = await decide(question(0), question(10), {});
  expect(JSON.parse(stdout)).toMatchObject({
    answers: [
      {
        failure: {
          code: 'InvalidArgument',
          message: expect.stringContaining('questions[0].replicas.policy.signals[0].perReplica'),
        },
      },
      { replicas: { replicas: 50 } },
      { failure: { message: expect.stringContaining('questions[2].kind') } },
    ],
  });
});

it('refuses a bad call with INVALID_ARGUMENT, naming the field', async () => {
  expect((await decide(question(-1))).stderr).toMatch(/InvalidArgument[^]*perReplica/);
  expect((await decide()).stderr).toMatch(/InvalidArgument[^]*questions: give at least one/);
  expect((await decide(...Array<object>(1001).fill({}))).stderr).toMatch(/InvalidArgument[^]*at most 1000/);
});

it('listens beyond loopback only with TLS, or when told to', async () => {
  const { code, stderr } = await runCli(['decider', '--host', '0.0.0.0', '--port', '0', '--metrics-port', '0'], {
    env: { TIDELINE_ALLOW_INSECURE: 'false' },
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining('without TLS')]);
});

it('takes a wrong flag or variable for a wrong call', async () => {
  expect(await runCli(['decider', '--prot', '1'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean --port'),
  });
  expect(await runCli(['decider'], { env: { TIDELINE_PORT: 'http' } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('TIDELINE_PORT'),
  });
});
