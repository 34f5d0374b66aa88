import { isDeepStrictEqual } from 'node:util';
import { gapText, UNTRANSLATABLE, type Lookups, type ServedKind, type Translation } from '@tideline/keda';
import { errorMessage } from '@tideline/telemetry';
import { backoffMs, type Cancel, type Clock } from '@tideline/timing';
import type { Problem } from '@tideline/scaling';
import type { KedaObject } from './objects.ts';

/** What the native kind is given. */
export interface Usable<Spec> {
  spec: Spec;
  secrets: Translation<Spec>['secrets'];
  broken: Record<string, string> | undefined;
}

/** Both are set when only triggers are at fault. */
export interface Result<Spec> {
  usable?: Usable<Spec> | undefined;
  fault?: { problem: Problem; missingInput: boolean; everyTrigger: boolean };
}

/** Keeps one object's translation up to date with the object, and with the credentials and variables that it names. */
export interface Translator<Spec> {
  /** Undefined while the latest edit is being translated. */
  readonly result: Result<Spec> | undefined;
  update(object: KedaObject<Spec>): void;
  /** While a signal fails, its credentials are read more often. */
  setFailing(failing: boolean): void;
  close(): void;
}

export interface TranslatorOptions<Spec> {
  served: ServedKind<Spec>;
  clock: Clock;
  lookupsIn(namespace: string): Lookups;
}

// Secrets cannot be watched without the right to list them all.
const REFRESH = { firstMs: 1000, maxMs: 60_000 };
const SETTLED = 10;

function resultOf<Spec>({ spec, secrets, gaps, partial }: Translation<Spec>, given: unknown): Result<Spec> {
  if (spec && gaps.length === 0) return { usable: { spec, secrets, broken: undefined } };
  const { triggers = [] } = partial ? (given as { triggers?: unknown[] }) : {};
  return {
    usable: partial && { spec: partial.spec, secrets, broken: partial.failures },
    fault: {
      problem: { reason: UNTRANSLATABLE, message: gaps.map(gapText).join('; ') },
      missingInput: gaps.every(({ reason }) => reason === 'MissingInput'),
      everyTrigger: Object.keys(partial?.failures ?? {}).length === triggers.length,
    },
  };
}

export function followTranslation<Spec>(
  options: TranslatorOptions<Spec>,
  first: KedaObject<Spec>,
  onChange: () => void,
): Translator<Spec> {
  const { served, clock } = options;
  let object = first;
  let result: Result<Spec> | undefined;
  let failing = false;
  let attempts = 0;
  let round = 0;
  let cancelTimer: Cancel | undefined;

  function schedule(troubled: boolean): void {
    attempts = troubled ? attempts + 1 : 0;
    cancelTimer?.();
    cancelTimer = clock.after(backoffMs(troubled ? attempts : SETTLED, REFRESH), () => void refresh());
  }

  async function translate(): Promise<{ next: Result<Spec>; troubled: boolean }> {
    const { metadata, given } = object;
    try {
      const next = resultOf(
        await served.translate({ metadata, spec: given }, options.lookupsIn(metadata.namespace ?? '')),
        given,
      );
      return { next, troubled: next.fault !== undefined };
    } catch (error) {
      const problem = {
        reason: 'InputsUnreadable',
        message: `cannot read what the triggers refer to: ${errorMessage(error)}`,
      };
      return { next: result ?? { fault: { problem, missingInput: true, everyTrigger: true } }, troubled: true };
    }
  }

  async function refresh(): Promise<void> {
    const thisRound = ++round;
    cancelTimer?.();
    const { next, troubled } = await translate();
    if (round !== thisRound) return;
    schedule(troubled || failing);
    if (isDeepStrictEqual(next, result)) return;
    result = next;
    onChange();
  }

  void refresh();
  return {
    get result() {
      return result;
    },
    update(next) {
      const same = isDeepStrictEqual(
        [next.given, next.metadata.annotations],
        [object.given, object.metadata.annotations],
      );
      object = next;
      if (same) return;
      [result, attempts] = [undefined, 0];
      void refresh();
    },
    setFailing(now) {
      const began = now && !failing;
      failing = now;
      if (began && result) schedule(true);
    },
    close() {
      round++;
      cancelTimer?.();
    },
  };
}
