import type { Context } from '@opentelemetry/api';
import type { KubeObject, ObjectName, Resource } from './resource.ts';

/** Under load, `urgent` calls go first and `background` ones last. `immediate` ones never queue: it is for Leases. */
export type Priority = 'immediate' | 'urgent' | 'normal' | 'background';

export interface CallOptions {
  /** Such as `scale`, `status` or `eviction`. */
  subresource?: string;
  /** The call gets a client span under this context. */
  trace?: Context | undefined;
  /** Defaults to `normal`. */
  priority?: Priority;
  /** Defaults to 10 s, including the time spent queued. */
  timeoutMs?: number;
  /** Called just before each attempt is sent; it throws to give the call up. For fencing. */
  beforeSend?: () => void;
  signal?: AbortSignal | undefined;
}

export interface RawRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From the root of the API server, already escaped. */
  path: string;
  query?: Record<string, string | undefined>;
  /** Sent as JSON. */
  body?: object;
  /** Defaults to `application/json`. */
  contentType?: string;
  /** Names the call in spans and metrics, such as `deployments/scale`. */
  label?: string;
}

export interface Selection {
  /** Absent means all namespaces. */
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string;
}

/** JSON calls over shared connections. Failures throw KubeError; 429 is retried as the server asks. */
export interface KubeClient {
  /** The namespace of the kubeconfig's context or of the pod. */
  readonly namespace: string;
  /** Undefined when there is no such object. */
  get<T = KubeObject>(resource: Resource, name: ObjectName, options?: CallOptions): Promise<T | undefined>;
  /** Reads every page. */
  list<T = KubeObject>(resource: Resource, selection: Selection, options?: CallOptions): Promise<T[]>;
  /** With a subresource, the object's name is taken from the body. */
  create<T = KubeObject>(
    resource: Resource,
    namespace: string | undefined,
    body: object,
    options?: CallOptions,
  ): Promise<T>;
  replace<T = KubeObject>(resource: Resource, name: ObjectName, body: object, options?: CallOptions): Promise<T>;
  /** A JSON merge patch. A `metadata.resourceVersion` in it makes it a compare-and-swap. An array is a JSON patch. */
  patch<T = KubeObject>(resource: Resource, name: ObjectName, patch: object, options?: CallOptions): Promise<T>;
  /** Forced server-side apply. The field manager defaults to `tideline`. */
  apply<T = KubeObject>(
    resource: Resource,
    name: ObjectName,
    body: object,
    options?: CallOptions & { fieldManager?: string },
  ): Promise<T>;
  /** Background propagation by default. False when it was already gone. `uid` and `resourceVersion` are preconditions. */
  delete(
    resource: Resource,
    name: ObjectName,
    options?: CallOptions & {
      uid?: string;
      resourceVersion?: string;
      propagation?: 'Background' | 'Foreground' | 'Orphan';
    },
  ): Promise<boolean>;
  /** Finds a kind through cached discovery. Undefined when the cluster does not serve it, which is cached only briefly. */
  discover(apiVersion: string, kind: string): Promise<(Resource & { subresources: string[] }) | undefined>;
  /** Any other call. The answer must be JSON; a 404 throws. */
  request<T = unknown>(request: RawRequest, options?: CallOptions): Promise<T>;
  /** Also closes every store. */
  close(): Promise<void>;
}
