import { isDeepStrictEqual } from 'node:util';
import type { PolicyObject, PolicyStatus } from '@tideline/api/schema';
import { isOlder } from '@tideline/kube';
import type { ConditionState } from '@tideline/scaling';
import type { Cancel } from '@tideline/timing';
import type { Engine } from './engine.ts';
import { CONTESTED, contestAfter, contestCondition, contestOnTimeout, type Contest } from './installations.ts';
import type { Reporter } from './reporter.ts';
import { problemIn, reportedPart, withProblem } from './status.ts';

export interface OwnWrites {
  readonly silent: boolean;
  readonly reporter: Pick<Reporter, 'busy' | 'withdraw'>;
  readonly reported: PolicyStatus;
  /** `stored` equals the reported status, so one copy is enough. */
  landed(stored: PolicyStatus): void;
  /** Calls for an evaluation. `stored` is what now stands in place of the reported status. */
  overwritten(stored?: PolicyStatus): void;
}

// A watch that has not shown our write by then never will: history was turned back.
const ECHO_MS = 10_000;
// A status that is undone this often in a row, each time within `withinMs`, is put right ever more slowly.
const FIGHT = { rounds: 3, withinMs: 30_000, firstMs: 5000, maxMs: 300_000 };
const OVERWRITTEN: ConditionState = {
  type: CONTESTED,
  status: 'True',
  reason: 'StatusOverwritten',
  message: 'something keeps overwriting this status, such as a second installation of an earlier release; remove it',
};

/** Notices that something else writes a policy's status: a second installation, a tool, or a restore of etcd. */
export class OtherWriters {
  readonly #engine: Engine;
  readonly #own: OwnWrites;
  #stored: PolicyObject;
  // Our last write, until the watch has caught up with it.
  #awaited: string | undefined;
  #writtenVersion: string;
  // Whether the watch has shown the reported status, so that a different one has undone it.
  #landed = false;
  #rounds = 0;
  #contest: Contest;
  #cancelContest: Cancel | undefined;
  // One timer serves the wait for the watch, the back-off in a fight, and the end of a fight.
  #timer: { cancel: Cancel; backingOff: boolean } | undefined;

  constructor(engine: Engine, first: PolicyObject, own: OwnWrites) {
    this.#engine = engine;
    this.#own = own;
    this.#stored = first;
    this.#writtenVersion = first.metadata.resourceVersion;
    if (!own.silent) this.#heard(reportedPart(first.status));
  }

  /** This installation's part in a contest for the policy. It may scale when that is absent or `keeping`. */
  get role(): NonNullable<Contest>['role'] | undefined {
    return this.#contest?.role;
  }

  get condition(): ConditionState | undefined {
    if (this.#contest) return contestCondition(this.#contest, this.#engine.installation);
    return this.#rounds >= FIGHT.rounds ? OVERWRITTEN : undefined;
  }

  /** Adds that condition, and makes Ready false for it. */
  amend(conditions: ConditionState[]): ConditionState[] {
    const { condition } = this;
    if (!condition) return conditions;
    return [...(problemIn(conditions) ? conditions : withProblem(conditions, condition)), condition];
  }

  /** The object as the watch shows it. */
  saw(stored: PolicyObject): void {
    this.#stored = stored;
    this.#compare();
  }

  /** A status of ours was stored. */
  wrote(resourceVersion: string): void {
    this.#awaited = this.#writtenVersion = resourceVersion;
    this.#after(ECHO_MS, () => {
      this.#stopWaiting();
      this.#compare();
    });
    this.#compare();
  }

  close(): void {
    this.#timer?.cancel();
    this.#cancelContest?.();
  }

  #after(delayMs: number, callback: () => void, backingOff = false): void {
    this.#timer?.cancel();
    const cancel = this.#engine.clock.after(delayMs, () => {
      this.#timer = undefined;
      callback();
    });
    this.#timer = { cancel, backingOff };
  }

  #heard(status: PolicyStatus): void {
    const { installation, clock } = this.#engine;
    this.#setContest(contestAfter(this.#contest, status, installation, clock.monotonic()));
  }

  #setContest(next: Contest): void {
    if (next === this.#contest) return;
    const { clock } = this.#engine;
    this.#contest = next;
    this.#cancelContest?.();
    if (next?.role === 'standby') this.#own.reporter.withdraw();
    this.#cancelContest = next && clock.after(next.untilMs - clock.monotonic(), () => this.#endContest());
  }

  #endContest(): void {
    const { clock } = this.#engine;
    // A question that has yet to be written cannot have been answered.
    if (this.role === 'asking' && this.#own.reporter.busy)
      this.#cancelContest = clock.after(ECHO_MS / 2, () => this.#endContest());
    else this.#setContest(contestOnTimeout(this.#contest, clock.monotonic()));
    this.#own.overwritten();
  }

  #endFight(): void {
    const reported = this.#rounds >= FIGHT.rounds;
    this.#rounds = 0;
    if (reported) this.#own.overwritten();
  }

  #react(status: PolicyStatus): void {
    const byRival = status.installation !== undefined && status.installation !== this.#engine.installation;
    if (byRival) this.#heard(status);
    else if (this.#timer?.backingOff) return;
    else if (this.#landed) this.#rounds++;
    this.#landed = false;
    const putRight = (): void => {
      this.#own.overwritten(reportedPart(this.#stored.status));
    };
    if (byRival || this.#rounds <= FIGHT.rounds) putRight();
    else this.#after(Math.min(FIGHT.maxMs, FIGHT.firstMs * 2 ** (this.#rounds - FIGHT.rounds - 1)), putRight, true);
  }

  #compare(): void {
    const own = this.#own;
    if (own.silent) return;
    const { resourceVersion } = this.#stored.metadata;
    const status = reportedPart(this.#stored.status);
    const same = isDeepStrictEqual(status, own.reported);
    this.#landed ||= same;
    if (same) own.landed(status);
    if (own.reporter.busy || (this.#awaited !== undefined && isOlder(resourceVersion, this.#awaited))) return;
    if (this.#awaited !== undefined) this.#stopWaiting();
    // The API server may store our own write a little differently.
    if (!same && resourceVersion !== this.#writtenVersion) this.#react(status);
  }

  #stopWaiting(): void {
    this.#awaited = undefined;
    this.#timer?.cancel();
    this.#timer = undefined;
    if (this.#rounds > 0) this.#after(FIGHT.withinMs, () => this.#endFight());
  }
}
