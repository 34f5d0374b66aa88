import { NODE_SCALERS } from '@tideline/api/registry';
import { DRAINED_BY_LABEL, type RawNode } from '@tideline/workloads/nodes';
import { NODES, type KubeObject } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import { backoffMs, type Cancel } from '@tideline/timing';
import type { ActuatorContext } from '../kind.ts';
import { unmark } from './node-marks.ts';

// Longer than a decision lives, so that a cordon which was still on its way is found too.
const LOOK_AGAIN_MS = 20_000;
const RETRY = { firstMs: 1000, maxMs: 300_000 };

async function sweep({ kube }: ActuatorContext): Promise<void> {
  const nodes = await kube.list<RawNode>(NODES, { labelSelector: DRAINED_BY_LABEL });
  if (nodes.length === 0) return;
  // Listed after the nodes, so that a NodeScaler that is missing here is gone rather than new.
  const living = new Set((await kube.list<KubeObject>(NODE_SCALERS, {})).map(({ metadata }) => metadata.uid));
  const abandoned = nodes.filter(({ metadata }) => !living.has(metadata.labels?.[DRAINED_BY_LABEL] ?? ''));
  await Promise.all(abandoned.map((node) => unmark({ kube, call: {} }, node)));
}

/** Takes off the marks of NodeScalers that were deleted. Unlike a finalizer, it cannot hold up a deletion. */
export function liftAbandonedDrains(context: ActuatorContext): Cancel {
  const { kube, clock, telemetry } = context;
  const scalers = kube.openStore<KubeObject, string>({
    resource: NODE_SCALERS,
    project: ({ metadata }) => metadata.uid,
  });
  let cancelWait: Cancel | undefined;
  let failures = 0;
  let closed = false;

  function sweepAfter(delayMs: number): void {
    cancelWait?.();
    if (!closed) cancelWait = clock.after(delayMs, () => void sweepNow());
  }

  async function sweepNow(): Promise<void> {
    try {
      await sweep(context);
      failures = 0;
    } catch (error) {
      if (!closed) telemetry.log.warn({ error: errorMessage(error) }, "could not lift a deleted NodeScaler's cordons");
      sweepAfter(backoffMs(++failures, RETRY));
    }
  }

  scalers.subscribe((_key, _current, previous) => {
    if (previous === undefined) return;
    sweepAfter(LOOK_AGAIN_MS);
    void sweepNow();
  });
  // One may have been deleted while nobody was watching.
  scalers.onHealth(() => {
    if (scalers.fresh) void sweepNow();
  });

  return () => {
    closed = true;
    scalers.close();
    cancelWait?.();
  };
}
