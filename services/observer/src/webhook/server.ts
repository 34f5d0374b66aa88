import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { counter } from '@tideline/telemetry';
import type { Answer } from './answer.ts';
import { createDeliveryHandler } from './delivery.ts';
import type { WebhookOptions } from './options.ts';

export interface WebhookServer {
  port: number;
  /** Lets deliveries that are being stored finish first. */
  close(): Promise<void>;
}

// GitHub itself gives up on a delivery after ten seconds.
const DELIVERY_TIMEOUT_MS = 10_000;
const MAX_CONNECTIONS = 2048;

const SERVER_OPTIONS = {
  requestTimeout: DELIVERY_TIMEOUT_MS,
  headersTimeout: DELIVERY_TIMEOUT_MS,
  connectionsCheckingInterval: 2000,
  // Longer than that of common load balancers, which would otherwise send into a closing connection.
  keepAliveTimeout: 75_000,
};

const FAILED: Answer = { status: 503, outcome: 'failed', message: "not stored; the observer's log says why" };

/** Receives GitHub's workflow_job deliveries at /github/NAMESPACE/AUTOSCALER, over plain HTTP. */
export async function startWebhookServer(options: WebhookOptions): Promise<WebhookServer> {
  const { log, meter } = options.telemetry;
  const handle = createDeliveryHandler(options);
  const deliveries = counter(meter, 'tideline_webhook_deliveries_total');

  async function answer(request: IncomingMessage): Promise<Pick<Answer, 'status' | 'message'>> {
    if (request.url === '/healthz') return { status: 200, message: 'ok' };
    const fields = { path: request.url?.split('?')[0], delivery: request.headers['x-github-delivery'] };
    const result = await handle(request).catch((error: unknown) => {
      log.warn({ ...fields, error }, 'a webhook delivery was not stored');
      return FAILED;
    });
    deliveries.add(1, { outcome: result.outcome });
    log.debug({ ...fields, outcome: result.outcome }, result.message);
    return result;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, message } = await answer(request);
    response.writeHead(status, {
      'content-type': 'text/plain; charset=utf-8',
      ...(status === 405 && { allow: 'POST' }),
      ...(!server.listening && { connection: 'close' }),
    });
    response.end(`${message}\n`);
    // Dropping what is left of a refused body lets its sender read the answer. The request's time-out bounds it.
    request.resume();
  }

  const unanswered = new Set<ServerResponse>();
  const server = createServer(SERVER_OPTIONS, (request, response) => {
    unanswered.add(response);
    response.on('close', () => {
      unanswered.delete(response);
      hangUpWhenDone();
    });
    void serve(request, response);
  });

  // Node would also wait for senders who had their refusal and never finish their body.
  function hangUpWhenDone(): void {
    if (!server.listening && unanswered.size === 0) server.closeAllConnections();
  }

  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(options.port, options.host), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const cancel = options.clock.after(DELIVERY_TIMEOUT_MS, () => {
        server.closeAllConnections();
      });
      const closed = new Promise((resolve) => server.close(resolve));
      hangUpWhenDone();
      await closed;
      cancel();
    },
  };
}
