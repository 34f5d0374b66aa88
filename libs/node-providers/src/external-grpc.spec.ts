import { fromBinary } from '@bufbuild/protobuf';
import { NodeGroupTemplateNodeInfoResponseSchema as Reply } from '@tideline/contracts/external/external/cloud_provider';
import { RpcError } from '@tideline/rpc';
import { silentTelemetry } from '@tideline/telemetry';
import { startSimulatedProvider, type GroupOptions } from '@tideline/test/node-provider';
import { createManualClock } from '@tideline/timing';
import { expect, it, onTestFinished } from 'vitest';
import { openProvider } from './index.ts';

// As kube-apiserver encodes a Node with a host name, the label pool=gpu, the taint gpu=yes:NoSchedule, a capacity
// of 4 cores and 16Gi, and 3900m of the cores allocatable.
const NODE = Buffer.from(
  'CmoKAWESABoAIgAqJDYyYmQ5NDc0LTk2YTEtNDI2ZS1hZmM1LWYwOWIyOTU3OGM1ZTIDMTg3OABCCAihz9PZBhAAWhsKFmt1YmVybmV0ZXMuaW8vaG9zdG5hbWUSAWFaCwoEcG9vbBIDZ3B1EiAKABIAGgAgACoWCgNncHUSA3llcxoKTm9TY2hlZHVsZRpMCgoKA2NwdRIDCgE0ChAKBm1lbW9yeRIGCgQxNkdpEg4KA2NwdRIHCgUzOTAwbRoAMgQKAggAOhQKABIAGgAiACoAMgA6AEIASgBSAA==',
  'base64',
);
const DESCRIBED = {
  labels: { pool: 'gpu' },
  taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }],
  allocatable: { cpu: 3.9, memory: 16 * 2 ** 30 },
};

function replyWithNodeIn(field: number) {
  const length = [0x80 | (NODE.length & 0x7f), NODE.length >> 7];
  return fromBinary(Reply, Uint8Array.from([(field << 3) | 2, ...length, ...NODE]));
}

async function setUp(options: GroupOptions) {
  const server = await startSimulatedProvider({ addNode: async () => {}, removeNode: async () => {} });
  const [clock, group] = [createManualClock(), server.addGroup('pool', options)];
  const externalGrpc = { address: server.address, nodeGroup: 'pool' };
  const provider = openProvider({ externalGrpc }, { kube: undefined, clock, telemetry: silentTelemetry() });
  onTestFinished(() => {
    provider.close();
    return server.stop();
  });
  return { clock, group, provider };
}

it.each([
  ['up to 1.34', 1],
  ['from 1.35', 2],
])('reads the node template of servers %s', async (_, field) => {
  const { provider } = await setUp({ template: () => replyWithNodeIn(field) });
  expect((await provider.read()).template).toEqual(DESCRIBED);
});

it('asks for the template once a minute, keeps it through an error, and drops it when it is unimplemented', async () => {
  const { provider, clock, group } = await setUp({ template: () => replyWithNodeIn(2) });
  await provider.read();
  let asked = 0;
  group.template = () => {
    asked += 1;
    throw new RpcError('Unknown', 'throttled');
  };
  for (let poll = 0; poll < 11; poll++) {
    await clock.advance(10_000);
    expect((await provider.read()).template).toEqual(DESCRIBED);
  }
  expect(asked).toBe(1);
  group.template = undefined;
  await clock.advance(10_000);
  expect(await provider.read()).toMatchObject({ size: 0, template: undefined });
});

it("passes on a provider's refusal to delete at its minimum, and reports nothing as deleted", async () => {
  const { provider } = await setUp({ minSize: 1, stillborn: true });
  await provider.grow(0, 1, {});
  const { instances, min } = await provider.read();
  const onDeleted = () => Promise.reject(new Error('reported as deleted'));
  const removal = { from: 1, machines: [{ instance: instances[0] }], unfilled: 0, strangers: [], onDeleted };
  await expect(provider.remove(removal, {})).rejects.toThrow(/at its minimum size/);
  expect(min).toBe(1);
});
