export { cloudIdentityOf, SOURCE_NAMES, sourceFields, sourceNameOf, sourceTraits, sourceWarnings } from './catalog.ts';
export type { SourceName, SourceSettings, SourceSpec } from './catalog.ts';
export { runnersCanRun } from './github.ts';
export { PROBE_USER_AGENTS, REQUESTS_DEFAULTS, routedServices, type RequestsSettings } from './requests.ts';
export { AMQP_WARNING } from './rabbitmq.ts';
export type { HttpAccess } from './http-access.ts';
export { METRIC_KEYS_ANNOTATION } from './kubernetes-resource.ts';
export { MESSAGING_DOMAIN, STORAGE_DOMAIN } from './azure.ts';
export type {
  AwsAccess,
  AwsAccessSpec,
  AzureIdentity,
  GoogleAccess,
  GoogleAccessSpec,
  TimeSeriesSettings,
} from './cloud-access.ts';
export {
  azureUrlOf,
  foreignEndpointMessage,
  isCloudEndpoint,
  isOperatorEndpoint,
  type CloudService,
} from './cloud-endpoints.ts';
export { PUBSUB_BACKLOG } from './google.ts';
