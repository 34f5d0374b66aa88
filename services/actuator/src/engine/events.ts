import { createHash } from 'node:crypto';
import type { Plain } from '@tideline/contracts';
import type { PolicyEvent } from '@tideline/contracts/actuator';
import type { PolicyObject } from '@tideline/api/schema';
import { EVENTS, hasStatus, KubeError, type CallOptions } from '@tideline/kube';
import { timeText } from '@tideline/scaling';
import { errorMessage } from '@tideline/telemetry';
import type { ActuatorContext } from '../kind.ts';
import { Refusal } from '../refusal.ts';

const MAX_NAME_PREFIX = 200;

type Event = Pick<Plain<PolicyEvent>, 'reason' | 'message' | 'warning' | 'traceId'> & Partial<Plain<PolicyEvent>>;

/** What each repeat of an Event changes. */
function latestOf({ message, traceId, count }: Event, time: string): { metadata: object } & Record<string, unknown> {
  return {
    metadata: { annotations: { 'tideline.dev/trace-id': traceId } },
    message: traceId ? `${message} (trace ${traceId})` : message,
    lastTimestamp: time,
    count: Math.max(1, count ?? 0),
  };
}

function manifestOf(
  { apiVersion, kind, metadata }: PolicyObject,
  event: Event,
  time: string,
): { metadata: { name: string } } & Record<string, unknown> {
  const { name, namespace, uid } = metadata;
  // Named after its series or its content, so that a report sent twice leaves one Event.
  const identity = event.series ? event.series : `${event.traceId} ${event.message}`;
  const digest = createHash('sha256').update(`${event.reason} ${identity}`).digest('hex');
  const prefix = name.slice(0, MAX_NAME_PREFIX).replace(/[.-]+$/, '');
  const latest = latestOf(event, time);
  return {
    ...latest,
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { ...latest.metadata, name: `${prefix}.${digest.slice(0, 16)}` },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    type: event.warning ? 'Warning' : 'Normal',
    reason: event.reason,
    source: { component: 'tideline' },
    reportingComponent: 'tideline.dev/actuator',
    firstTimestamp: time,
  };
}

/** A refusal, such as that of a namespace which is being deleted, would only be repeated. */
const isRefused = (error: unknown): boolean =>
  error instanceof KubeError && error.status >= 400 && error.status < 500 && ![401, 429].includes(error.status);

/** A failure is logged, and fails nothing else. It gives false if the Event is worth sending again. */
export async function recordEvent(
  context: ActuatorContext,
  policy: PolicyObject,
  event: Event,
  call: CallOptions,
): Promise<boolean> {
  const { kube, clock } = context;
  const time = timeText(event.happenedAtMs) ?? new Date(clock.now()).toISOString();
  const manifest = manifestOf(policy, event, time);
  const name = { namespace: policy.metadata.namespace ?? 'default', name: manifest.metadata.name };
  const create = (): Promise<unknown> => kube.create(EVENTS, name.namespace, manifest, call);
  const update = (): Promise<unknown> =>
    kube.patch(EVENTS, name, latestOf(event, time), call).catch((error: unknown) => {
      // The API server drops an Event after an hour.
      if (hasStatus(error, 404)) return create();
      throw error;
    });
  try {
    await ((event.count ?? 0) > 1 ? update() : create());
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return true;
    const fields = { policy: policy.metadata.name, error: errorMessage(error) };
    context.telemetry.log[error instanceof Refusal ? 'debug' : 'warn'](fields, 'could not record an Event');
    return isRefused(error);
  }
}
