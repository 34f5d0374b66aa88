import type { Plain } from '@tideline/contracts';
import type * as pb from '@tideline/contracts/max_wait';

export type Sample = Plain<pb.MaxWaitState_Sample>;
export type Rate = Plain<pb.MaxWaitState_Rate>;
export type Effort = Plain<pb.MaxWaitState_Effort>;
export type Speed = Plain<pb.MaxWaitState_Speed>;
export type Cohort = Plain<pb.MaxWaitState_Cohort>;
export type Startup = Plain<pb.MaxWaitState_Startup>;
export type Mark = Plain<pb.MaxWaitState_Mark>;
export type Waits = Plain<pb.MaxWaitState_Waits>;
export type History = Plain<pb.MaxWaitState_History>;
export type Throughput = Plain<pb.MaxWaitState_Throughput>;
export type Forecaster = Plain<pb.MaxWaitState_Forecaster>;
export type Lessons = Plain<pb.MaxWaitLessons>;
export type Checkpoint = Plain<pb.MaxWaitCheckpoint>;

type Parts = Omit<Plain<pb.MaxWaitState>, 'workedAtMs' | 'proposed'>;

/** A state with all its parts, as this rule always returns it. */
export type State = Plain<pb.MaxWaitState> & { [Name in keyof Parts]-?: NonNullable<Parts[Name]> };

export const NO_EFFORT: Effort = { messages: 0, replicaSeconds: 0 };

export function isWhole(state: Plain<pb.MaxWaitState> | undefined): state is State {
  if (!state) return false;
  const { sample, rate, speed, startup, waits, history, throughput, lessons, trend, daily, weekly } = state;
  return [sample, rate, speed, startup, waits, history, throughput, lessons, trend, daily, weekly].every(Boolean);
}
