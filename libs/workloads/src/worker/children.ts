import { ChildKind } from '@tideline/contracts/worker';
import { API_VERSION } from '@tideline/api/schema';

export interface ChildResource {
  id: ChildKind;
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: true;
}

function child(id: ChildKind, apiVersion: string, kind: string): ChildResource {
  return { id, apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

export const STATEFUL_SET = child(ChildKind.STATEFUL_SET, 'apps/v1', 'StatefulSet');
export const SERVICE = child(ChildKind.SERVICE, 'v1', 'Service');
export const AUTOSCALER = child(ChildKind.AUTOSCALER, API_VERSION, 'Autoscaler');
const HPA = child(ChildKind.HORIZONTAL_POD_AUTOSCALER, 'autoscaling/v2', 'HorizontalPodAutoscaler');
export const VPA = child(ChildKind.VERTICAL_POD_AUTOSCALER, 'autoscaling.k8s.io/v1', 'VerticalPodAutoscaler');

/** Each is also a `Resource` for libs/kube. */
export const CHILD_RESOURCES = [STATEFUL_SET, SERVICE, AUTOSCALER, HPA, VPA];
export const CLEANUP_JOBS = { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs', namespaced: true };
