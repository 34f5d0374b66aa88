import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Context, type Span } from '@opentelemetry/api';
import type { Plain } from '@tideline/contracts';
import type { Fence, Outcome } from '@tideline/contracts/actuator';
import type { Failure, PolicyRef } from '@tideline/contracts/evaluation';
import { InvalidField } from '@tideline/contracts';
import { shardKeyOf, type PolicyObject } from '@tideline/api/schema';
import { KubeError, type CallOptions } from '@tideline/kube';
import { SHADOW_GROUP, watchFences, type FenceOptions, type Fences } from '@tideline/controller/membership';
import { STALE } from '@tideline/scaling';
import { counter, errorMessage, parseTraceparent } from '@tideline/telemetry';
import type { ActuatedKind, ActuatorContext } from '../kind.ts';
import { Refusal } from '../refusal.ts';

/** What decisions and reports have in common. */
export interface Order {
  policy?: Plain<PolicyRef> | undefined;
  fence?: Plain<Fence> | undefined;
  traceparent: string;
}

export interface Admitted {
  kind: ActuatedKind;
  policy: PolicyObject;
  call: CallOptions;
}

/** Runs `work` for an order that names a live policy and holds a valid fence. It never rejects. */
export type Gate = (
  step: 'apply' | 'report',
  order: Order,
  work: (admitted: Admitted) => Promise<string | undefined>,
) => Promise<Plain<Outcome>>;

export function failureFrom(error: unknown): Plain<Failure> {
  const message = errorMessage(error);
  if (error instanceof Refusal) return { code: error.code, message };
  if (error instanceof InvalidField) return { code: 'InvalidArgument', message };
  return { code: error instanceof KubeError && error.status === 403 ? 'Forbidden' : 'WriteFailed', message };
}

/** Checks each fence within its sender's group, so that observers and actuators need not change mode together. */
export function watchAllFences(options: FenceOptions): Fences {
  const standard = watchFences(options);
  let shadow: Fences | undefined;
  const groupOf = ({ lease }: Plain<Fence>): Fences =>
    lease.startsWith(SHADOW_GROUP) ? (shadow ??= watchFences({ ...options, group: SHADOW_GROUP })) : standard;
  return {
    check: (fence, shardKey) => groupOf(fence).check(fence, shardKey),
    recheck: (fence) => groupOf(fence).recheck(fence),
    close() {
      standard.close();
      shadow?.close();
    },
  };
}

export function createGate(context: ActuatorContext, kinds: readonly ActuatedKind[], fences: Fences): Gate {
  const { clock, telemetry } = context;
  const orders = counter(telemetry.meter, 'tideline_actuations_total');

  function kindOf(ref: Plain<PolicyRef>): ActuatedKind {
    const kind = kinds.find((candidate) => candidate.kind === ref.kind);
    if (!kind)
      throw new InvalidField('policy.kind', `this actuator serves ${kinds.map((known) => known.kind).join(', ')}`);
    if (context.namespace !== undefined && ref.namespace !== context.namespace) {
      throw new InvalidField('policy.namespace', `this actuator serves only ${context.namespace}`);
    }
    return kind;
  }

  async function admit({ policy: ref, fence }: Order, parent: Context | undefined): Promise<Admitted> {
    if (!ref?.name || !ref.uid) throw new InvalidField('policy', 'give its kind, namespace, name and uid');
    if (!fence) throw new InvalidField('fence', "give the expiry and the observer's Lease");
    const kind = kindOf(ref);
    const policy = await kind.records.find(ref);
    if (policy?.metadata.uid !== ref.uid) throw new Refusal('Stale', 'the policy is gone');
    const objection = await fences.check(fence, shardKeyOf(policy));
    if (objection !== undefined) throw new Refusal('Stale', objection);
    const beforeSend = (): void => {
      const late = fences.recheck(fence);
      if (late !== undefined) throw new Refusal('Stale', late);
    };
    return { kind, policy, call: { trace: parent, beforeSend } };
  }

  function startSpan(step: string, { traceparent, policy }: Order): Span | undefined {
    const parent = parseTraceparent(traceparent);
    if (!parent?.sampled) return undefined;
    const attributes = { 'k8s.namespace.name': policy?.namespace, 'tideline.policy.name': policy?.name };
    return telemetry.tracer.startSpan(step, { kind: SpanKind.SERVER, attributes }, parent.context);
  }

  return async (step, order, work) => {
    const span = startSpan(step, order);
    const outcome: Plain<Outcome> = { resourceVersion: '' };
    try {
      const admitted = await admit(order, span && trace.setSpan(ROOT_CONTEXT, span));
      outcome.resourceVersion = (await work(admitted)) ?? '';
    } catch (error) {
      outcome.failure = failureFrom(error);
      if (outcome.failure.code === STALE) outcome.refusedAtMs = clock.now();
      span?.setStatus({ code: SpanStatusCode.ERROR, message: outcome.failure.message });
    }
    span?.end();
    const kind = kinds.some((known) => known.kind === order.policy?.kind) ? order.policy?.kind : 'unknown';
    orders.add(1, { kind, step, result: outcome.failure?.code ?? 'Done' });
    return outcome;
  };
}
