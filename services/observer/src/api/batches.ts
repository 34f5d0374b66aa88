import { InvalidField, type Plain } from '@tideline/contracts';
import type { Outcome } from '@tideline/contracts/actuator';
import { checkBatch, failureOf, RpcError, type RpcCode } from '@tideline/rpc';

const CALL_STATUSES: RpcCode[] = ['InvalidArgument', 'NotFound', 'PermissionDenied', 'ResourceExhausted'];

export const DONE: Plain<Outcome> = { resourceVersion: '' };

/** Handles each item apart, so that a bad one fails alone. */
export function handleEach<Item>(
  field: string,
  items: Item[],
  handle: (item: Item) => Promise<Plain<Outcome>>,
): Promise<Plain<Outcome>[]> {
  checkBatch(field, items);
  return Promise.all(
    items.map((item, index) =>
      handle(item).catch((error: unknown) => {
        const located = error instanceof InvalidField ? error.within(`${field}[${String(index)}]`) : error;
        return { ...DONE, failure: failureOf(located) };
      }),
    ),
  );
}

/** The reply to a batch. A lone item's failure fails the call, where a caller cannot overlook it. */
export function replyWith(outcomes: Plain<Outcome>[]): { outcomes: Plain<Outcome>[] } {
  const failure = outcomes.length === 1 ? outcomes[0]?.failure : undefined;
  if (failure)
    throw new RpcError(CALL_STATUSES.find((code) => code === failure.code) ?? 'Unavailable', failure.message);
  return { outcomes };
}
