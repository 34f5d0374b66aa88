import type { Plain } from '@tideline/contracts';
import { ChildAction, ChildKind, ChildState, type ChildPlan, type WorkerChild } from '@tideline/contracts/worker';

export const CHILD_NAMES: Partial<Record<ChildKind, string>> = {
  [ChildKind.STATEFUL_SET]: 'StatefulSet',
  [ChildKind.SERVICE]: 'Service',
  [ChildKind.AUTOSCALER]: 'Autoscaler',
  [ChildKind.HORIZONTAL_POD_AUTOSCALER]: 'HorizontalPodAutoscaler',
  [ChildKind.VERTICAL_POD_AUTOSCALER]: 'VerticalPodAutoscaler',
};

export interface ChildStep extends Plain<ChildPlan> {
  /** A CamelCase name for what the user has to put right, if anything. */
  trouble?: string;
}

type Child = Plain<WorkerChild>;

function step({ kind }: Child, action: ChildAction, words: string, trouble?: string): ChildStep {
  const message = `The ${CHILD_NAMES[kind] ?? 'child'} ${words}`;
  return { kind, action, ready: action === ChildAction.NONE, message, ...(trouble && { trouble }) };
}

function planMatching(child: Child): ChildStep {
  if (child.problem) return step(child, ChildAction.WAIT, `is not ready: ${child.problem}`, 'ChildNotReady');
  if (child.keptFields.length === 0) return step(child, ChildAction.NONE, 'is up to date');
  const kept = `keeps its live ${child.keptFields.join(' and ')}, which cannot change; delete it to have it made anew`;
  return step(child, ChildAction.NONE, kept, 'ImmutableField');
}

function planWanted(child: Child): ChildStep {
  switch (child.state) {
    case ChildState.ABSENT:
      return step(child, ChildAction.CREATE, 'does not exist');
    case ChildState.DIFFERS:
      return step(child, ChildAction.UPDATE, `differs in ${child.difference ?? 'its spec'}`);
    case ChildState.MATCHES:
      return planMatching(child);
    case ChildState.TERMINATING:
      return step(child, ChildAction.WAIT, 'is being deleted, and will be made anew');
    case ChildState.FOREIGN:
      return step(
        child,
        ChildAction.WAIT,
        'of this name belongs to something else; delete it or rename the Worker',
        'NameTaken',
      );
    case ChildState.NOT_INSTALLED:
      return step(child, ChildAction.WAIT, 'kind is not installed in this cluster; install its CRD', 'NotInstalled');
    default:
      return step(
        child,
        ChildAction.WAIT,
        `cannot be observed: ${child.problem ?? 'no reason was given'}`,
        'Unobservable',
      );
  }
}

export function isOurs({ state }: Child): boolean {
  return state === ChildState.MATCHES || state === ChildState.DIFFERS;
}

/** Undefined for a child that is neither wanted nor ours. */
export function planChild(child: Child): ChildStep | undefined {
  if (child.wanted) return planWanted(child);
  if (isOurs(child)) return step(child, ChildAction.DELETE, 'is no longer wanted');
  return child.state === ChildState.TERMINATING ? step(child, ChildAction.WAIT, 'is being deleted') : undefined;
}
