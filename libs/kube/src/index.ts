export {
  CONFIG_MAPS,
  DEPLOYMENTS,
  ENDPOINT_SLICES,
  EVENTS,
  HPAS,
  JOBS,
  LEASES,
  NAMESPACES,
  NODES,
  PODS,
  REPLICA_SETS,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
  STATEFUL_SETS,
} from './built-in-resources.ts';
export type { CallOptions, KubeClient, Priority, RawRequest, Selection } from './client.ts';
export {
  connectKube,
  createKube,
  type ClientSettings,
  type Kube,
  type KubeOptions,
  type PodAccess,
} from './connect.ts';
export { hasStatus, KubeError } from './kube-error.ts';
export { selectorText, type LabelSelector } from './label-selector.ts';
export { pack, unpack, type Packed } from './packed.ts';
export { Compressed, createCompressor } from './compressed.ts';
export { readProxies } from './proxy.ts';
export {
  isOlder,
  objectKey,
  withoutManagedFields,
  type KubeObject,
  type ObjectMeta,
  type ObjectName,
  type Resource,
} from './resource.ts';
export type { OpenStore, Store, StoreListener, StoreOptions } from './store.ts';
export { viewStore, type StoreView } from './store-view.ts';
export type { HttpRequest, HttpResponse, Transport } from './transport.ts';
