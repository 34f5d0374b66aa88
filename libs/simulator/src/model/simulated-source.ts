import type { Plain } from '@tideline/contracts';
import type { Reading } from '@tideline/contracts/evaluation';
import type { QueueView } from './queue-model.ts';

/** What the source can see: everything, as a Redis stream does; no work in progress; or only its length. */
export type SourceDetail = 'full' | 'totals' | 'backlog';

export type Counts = Pick<Plain<Reading>, 'value' | 'inProgress' | 'arrivalsTotal' | 'completionsTotal'>;

const whole = (messages: number): number => Math.floor(messages + 1e-6);

/** Counts whole messages, as a broker would. To be called once a second, in order. */
export function createSimulatedSource(detail: SourceDetail, speed: number): (view: Readonly<QueueView>) => Counts {
  // A message is completed one service time after it was taken.
  const serviceSeconds = 1 / speed;
  const [lag, fraction] = [Math.floor(serviceSeconds), serviceSeconds % 1];
  const taken = new Float64Array(lag + 2);
  const takenBy = (second: number): number => (second < 0 ? 0 : (taken[second % taken.length] ?? 0));

  return ({ second, arrived, served }) => {
    taken[second % taken.length] = served;
    const arrivalsTotal = whole(arrived);
    const started = Math.min(arrivalsTotal, whole(served));
    if (detail === 'backlog') return { value: arrivalsTotal - started };
    if (detail === 'totals') return { value: arrivalsTotal - started, arrivalsTotal, completionsTotal: started };
    const done = takenBy(second - lag) * (1 - fraction) + takenBy(second - lag - 1) * fraction;
    const completionsTotal = Math.min(started, whole(done));
    return {
      value: arrivalsTotal - completionsTotal,
      inProgress: started - completionsTotal,
      arrivalsTotal,
      completionsTotal,
    };
  };
}
