export type { WebhookOptions } from './options.ts';
export { startWebhookServer, type WebhookServer } from './server.ts';
