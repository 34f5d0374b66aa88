import type { PolicyObject } from '@tideline/api/schema';
import { scaledJobKind } from '@tideline/keda';
import { counter, gauge } from '@tideline/telemetry';
import type { Task, Reconciler } from '@tideline/controller';
import type { ObserverContext } from '../context.ts';
import { createComparison, type Comparison } from './comparison.ts';

/** Adds the comparison with KEDA to the reconciler of a dry run. */
export type Shadow = <Policy extends PolicyObject>(
  reconciler: Reconciler<Policy>,
  policy: Policy,
) => Reconciler<Policy>;

function compared(task: Task, comparison: Comparison, nowMs: number): Task {
  if (task.next !== 'decide') return task;
  return {
    ...task,
    plan(answer) {
      const command = task.plan(answer);
      const { from: actual, to: wanted } = 'objection' in command ? {} : command;
      if (actual !== undefined && wanted !== undefined) comparison.note({ actual, wanted }, nowMs);
      return command;
    },
  };
}

export function createShadow({ clock, telemetry: { meter } }: ObserverContext): Shadow {
  const changes = counter(meter, 'tideline_shadow_changes_total');
  const lead = counter(meter, 'tideline_shadow_lead_seconds_total');
  const labelled = new Map<Comparison, { kind: string; namespace: string | undefined; name: string }>();
  gauge(meter, 'tideline_shadow_difference').addCallback((result) => {
    for (const [comparison, labels] of labelled) {
      const view = comparison.view(clock.now());
      if (view) result.observe(view.tidelineCount - view.kedaCount, labels);
    }
  });

  return (reconciler, { kind, metadata: { namespace, name } }) => {
    const comparison = createComparison({
      growthOnly: kind === scaledJobKind.kind,
      onChange(leadMs) {
        changes.add(1, { kind, sooner: String(leadMs !== undefined) });
        if (leadMs !== undefined) lead.add(leadMs / 1000, { kind });
      },
    });
    labelled.set(comparison, { kind, namespace, name });
    return {
      update: (next) => reconciler.update(next),
      canWait: () => reconciler.canWait?.() ?? false,
      status: () => reconciler.status(),
      observe: (nowMs) => compared(reconciler.observe(nowMs), comparison, nowMs),
      view: () => ({ ...reconciler.view(), shadow: comparison.view(clock.now()) }),
      close() {
        labelled.delete(comparison);
        reconciler.close();
      },
    };
  };
}
