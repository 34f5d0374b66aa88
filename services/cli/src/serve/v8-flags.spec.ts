import { runProcess } from '@tideline/test/stack';
import { expect, it } from 'vitest';
import { growthPercentFor } from './v8-flags.ts';

// These flags are no stable API, so this is what notices a Node that ignores them.
async function nurseryUnderLoad(setUp: string): Promise<number> {
  const script = `
    const flags = await import(${JSON.stringify(import.meta.url.replace('.spec', ''))});
    flags.keepHeapSmall();
    ${setUp};
    let largest = 0;
    const alive = [];
    for (let turn = 0; turn < 1000; turn++) {
      alive[turn % 100] = Array.from({ length: 5000 }, (_, index) => ({ turn, index }));
      largest = Math.max(largest, flags.nurseryMiB());
      await new Promise(setImmediate);
    }
    process.stdout.write(String(largest));`;
  return Number((await runProcess(process.execPath, ['--input-type=module', '-e', script])).stdout);
}

it('holds the nursery where it is, or lets it grow to a limit', async () => {
  expect(await nurseryUnderLoad('')).toBeLessThan(16);
  expect(await nurseryUnderLoad('flags.letNurseryGrow(16)')).toBe(16);
});

it('leaves room for a burst in a heap of middling size, and no more than a quarter in a small or a large one', () => {
  expect([20, 29, 34, 48, 96, 200, 600].map(growthPercentFor)).toEqual([25, 25, 71, 100, 50, 25, 25]);
});
