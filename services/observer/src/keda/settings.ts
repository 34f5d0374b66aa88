export interface KedaSettings {
  mode: 'shadow' | 'manage';
  /** Where ClusterTriggerAuthentications' Secrets are. Without it they are refused. */
  clusterAuthNamespace: string | undefined;
  /** The accounts, as `namespace/name`, for which tokens may be made. */
  serviceAccounts: readonly string[];
}
