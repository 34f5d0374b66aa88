import type { NatsConnection, Subscription } from '@nats-io/transport-node';
import type { Cancel, Clock } from '@tideline/timing';

/** Hints at the next message on some subjects. A plain subscription takes nothing away from a stream. */
export interface SubjectAlarm {
  /** Whether it was newly set: a message published before that has gone unnoticed. */
  set(connection: NatsConnection, subjects: readonly string[]): boolean;
  clear(): void;
  close(): void;
}

// A subscriber can hear of a message before the stream has stored it.
const ECHOES_MS = [20, 250];
// Subjects may be busy with messages that never show as backlog, and each ring costs a read.
const FREE_RINGS = 3;
const REST_MS = 5000;

export function createSubjectAlarm(clock: Clock, hint: () => void): SubjectAlarm {
  let armed: { connection: NatsConnection; subscriptions: Subscription[] } | undefined;
  let echoes: Cancel[] = [];
  let rings: number[] = [];
  let closed = false;

  function unsubscribe(): void {
    if (armed && !armed.connection.isClosed())
      for (const subscription of armed.subscriptions) subscription.unsubscribe();
    armed = undefined;
  }

  function cancelEchoes(): void {
    for (const cancel of echoes.splice(0)) cancel();
  }

  function clear(): void {
    unsubscribe();
    cancelEchoes();
    rings = [];
  }

  // After a permission error the alarm stays set and silent, so that it is not asked for at every poll.
  function ring(error: Error | null): void {
    if (error || !armed) return;
    unsubscribe();
    cancelEchoes();
    rings.push(clock.monotonic());
    echoes = ECHOES_MS.map((delayMs) => clock.after(delayMs, hint));
    hint();
  }

  return {
    set(connection, subjects) {
      rings = rings.filter((atMs) => clock.monotonic() - atMs < REST_MS);
      if (closed || armed?.connection === connection || rings.length >= FREE_RINGS) return false;
      armed = {
        connection,
        subscriptions: subjects.map((subject) => connection.subscribe(subject, { max: 1, callback: ring })),
      };
      return true;
    },
    clear,
    close() {
      closed = true;
      clear();
    },
  };
}
