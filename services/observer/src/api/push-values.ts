import { InvalidField, type Plain } from '@tideline/contracts';
import type { PushedValue, PushValuesRequest, PushValuesResponse } from '@tideline/contracts/observer';
import { RpcError, type Call } from '@tideline/rpc';
import { errorMessage } from '@tideline/telemetry';
import { checkNamespace, type Api } from './api.ts';
import { DONE, handleEach, replyWith } from './batches.ts';
import { FORWARDED } from './peers.ts';

const DEFAULT_LIFETIME_MS = 60_000;
const MAX_LIFETIME_MS = 86_400_000;
const MAX_NAME_LENGTH = 253;

function keep(
  { sources, clock }: Api,
  { namespace, name, value, lifetimeMs = DEFAULT_LIFETIME_MS }: Plain<PushedValue>,
): void {
  if (!name || name.length > MAX_NAME_LENGTH)
    throw new InvalidField('name', 'give the name that the push signal has, of at most 253 characters');
  if (!(value >= 0 && Number.isFinite(value)))
    throw new InvalidField('value', 'give a finite number that is not negative');
  if (!(lifetimeMs > 0 && lifetimeMs <= MAX_LIFETIME_MS))
    throw new InvalidField('lifetimeMs', `give 1 to ${String(MAX_LIFETIME_MS)}`);
  try {
    sources.push({ namespace, name, value, expiresAtMs: clock.now() + lifetimeMs });
  } catch (error) {
    throw new RpcError('ResourceExhausted', errorMessage(error));
  }
}

/** Every observer gets each value, so that it is there whichever of them owns the policy, now or later. */
export async function pushValues(
  api: Api,
  { values }: Plain<PushValuesRequest>,
  call: Call,
): Promise<Plain<PushValuesResponse>> {
  const caller = await api.identify(call);
  const outcomes = await handleEach('values', values, async (value) => {
    checkNamespace(api, value.namespace);
    await caller.require({ verb: 'create', resource: 'pushedvalues', namespace: value.namespace });
    keep(api, value);
    return DONE;
  });

  const kept = values.filter((_, index) => !outcomes[index]?.failure);
  const peers = kept.length > 0 ? api.peers.for(call) : [];
  const results = await Promise.allSettled(peers.map(({ client }) => client.pushValues({ values: kept }, FORWARDED)));
  const missed = peers.find((_, index) => results[index]?.status === 'rejected');
  const failure = missed && {
    code: 'Unavailable',
    message: `observer ${missed.identity} did not get the value; send it again`,
  };
  return replyWith(outcomes.map((outcome) => ({ ...outcome, failure: outcome.failure ?? failure })));
}
