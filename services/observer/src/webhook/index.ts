export type { WebhookOptions } from './options.ts';
export { startWebhookServer } from './server.ts';
