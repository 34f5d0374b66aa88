import { createManualClock } from '@tideline/timing';
import { expect, it } from 'vitest';
import type { KafkaCluster } from './cluster.ts';
import { createMarkerSkipper } from './markers.ts';
import type { GroupOffsets } from './offsets.ts';

function markerAt(offset: number): Buffer {
  const batch = Buffer.alloc(61);
  batch.writeBigInt64BE(BigInt(offset));
  batch.writeUInt32BE(49, 8);
  batch[16] = 2;
  batch.writeUInt16BE(0x30, 21);
  return batch;
}

it('looks for a marker again a minute after a look has failed, so that one blip keeps no consumer for good', async () => {
  const clock = createManualClock();
  let looks = 0;
  async function ask() {
    if (++looks === 1) throw new Error('the server closed the connection');
    return new Map([['orders/0', { errorCode: 0, highWatermark: 8, aborted: [], batches: markerAt(7) }]]);
  }
  const skip = createMarkerSkipper({ broker: () => ({ ask }) } as unknown as KafkaCluster, clock, () => 7);
  const partition = { id: 'orders/0', start: 0, end: 8, committed: 7 } as GroupOffsets;
  const firstWork = async () => (await skip([partition], new AbortController().signal)).partitions[0]?.firstWork;

  expect([await firstWork(), await firstWork(), looks]).toEqual([7, 7, 1]);
  await clock.advance(60_000);
  expect(await firstWork()).toBe(8);
});
