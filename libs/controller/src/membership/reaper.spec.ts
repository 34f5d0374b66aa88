import { silentTelemetry } from '@tideline/telemetry';
import { createManualClock } from '@tideline/timing';
import { expect, it } from 'vitest';
import { createReaper } from './reaper.ts';
import { divisionOf } from './roster.ts';

/** We and one peer, whose 7 s Lease was last seen renewed at time 0. */
function timeline(exitAtMs?: number) {
  const exits = { foundAtMs: () => exitAtMs };
  const clock = createManualClock();
  const removals: unknown[] = [];
  const members = ['own', 'peer'].map((lease) => ({ lease, leaseSeconds: 7, resourceVersion: '1' }));
  const roster = { division: divisionOf(members), seenAtMs: () => 0 };
  async function remove(_resource, { name }, { resourceVersion }) {
    removals.push([name, resourceVersion, clock.now()]);
    roster.division = divisionOf(members.slice(0, 1));
    return true;
  }
  const { log } = silentTelemetry();
  const reaper = createReaper({
    kube: { delete: remove },
    clock,
    log,
    roster,
    exits,
    ownLease: 'own',
    longestGapMs: 5000,
  });
  async function renew(times: number, succeeded = true) {
    for (let count = 0; count < times; count++) {
      reaper.noteRenewal(succeeded);
      reaper.review();
      await clock.advance(2000);
    }
  }
  return { clock, removals, renew };
}

it('removes a silent peer on time, at the version that it saw', async () => {
  const { removals, renew } = timeline();
  await renew(10);
  expect(removals).toEqual([['peer', '1', 7000]]);
});

it('gives a peer a whole Lease after an outage of the API server', async () => {
  const { removals, renew } = timeline();
  await renew(3);
  await renew(7, false);
  await renew(10);
  expect(removals).toEqual([['peer', '1', 27_000]]);
});

it('gives a peer a whole Lease after we were held up ourselves', async () => {
  const { clock, removals, renew } = timeline();
  await renew(1);
  await clock.advance(8000);
  await renew(10);
  expect(removals).toEqual([['peer', '1', 17_000]]);
});

it.each([
  ['at once, if its last renewal was on its way as it ended', -200, 0],
  ['only by its Lease, if it has renewed that since it seemed to end', -1500, 7000],
])('removes a peer %s', async (_how, exitAtMs, removedAtMs) => {
  const { removals, renew } = timeline(exitAtMs);
  await renew(10);
  expect(removals).toEqual([['peer', '1', removedAtMs]]);
});
