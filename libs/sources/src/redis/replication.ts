import { replyOf, type Send } from '@tideline/connections/redis';
import type { Clock } from '@tideline/timing';

export interface ReplicationCheck {
  /**
   * Rejects for a replica that has lost its master or never had it: such a server answers reads with old keys or none.
   * Undefined while a good answer stands.
   */
  verify(): Promise<void> | undefined;
  /** Whether, by the last answer, it is a replica that would not say if it is in sync. */
  isUncheckedReplica(): boolean;
}

const VALID_FOR_MS = 1000;

export const UNCHECKED_REPLICA =
  'this server is a replica, and whether it follows its master cannot be seen; grant +info, or name the master';

function unlessRefused(error: unknown): undefined {
  if (!/^(NOPERM|NOPROTO|ERR)/.test(replyOf(error) ?? '')) throw error;
  return undefined;
}

/** For one connection. All its reads within a second share one question. */
export function createReplicationCheck(send: Send, clock: Clock): ReplicationCheck {
  let pending: Promise<void> | undefined;
  let untilMs = -Infinity;
  let isUncheckedReplica = false;

  async function ask(): Promise<boolean> {
    const info = await send('info', 'replication').catch(unlessRefused);
    if (typeof info === 'string') {
      if (!/^(master|primary)_link_status:down/m.test(info)) return false;
      throw new Error('the server is a replica that is not in sync with its master');
    }
    // Asking again would fill the server's log of denied commands. HELLO needs no rights, and tells the role.
    untilMs = Infinity;
    const hello = await send('hello', 2).catch(unlessRefused);
    return Array.isArray(hello) && hello[hello.indexOf('role') + 1] === 'replica';
  }

  return {
    verify() {
      const nowMs = clock.monotonic();
      if (nowMs < untilMs) return pending;
      untilMs = nowMs + VALID_FOR_MS;
      const asked: Promise<void> = ask().then((unchecked) => {
        isUncheckedReplica = unchecked;
        if (pending === asked) pending = undefined;
      });
      return (pending = asked);
    },
    isUncheckedReplica: () => isUncheckedReplica,
  };
}
