import { hasStatus } from '@tideline/kube';
import { Refusal } from './refusal.ts';

const MAX_ATTEMPTS = 8;

/** Repeats a compare-and-swap while it loses. After the first attempt, the write must read the object again. */
export async function retryConflicts<T>(write: (attempt: number) => Promise<T>): Promise<T> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    try {
      return await write(attempt);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }
  throw new Refusal('Stale', `the object changed during each of ${String(MAX_ATTEMPTS)} attempts to write it`);
}
