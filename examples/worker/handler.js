// A whole main container: it knows HTTP, and nothing of queues, retries or shutdown order.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const { STEP, TIDELINE_REPLICA, WORK_MS = '100' } = process.env;

const server = createServer(async (request, response) => {
  if (request.url === '/ready') return response.writeHead(204).end();
  const message = await text(request);
  await sleep(Number(WORK_MS));
  return response.writeHead(201, { 'content-type': 'text/plain' }).end(`${message} ${STEP}-${TIDELINE_REPLICA}`);
});

server.listen(8080, '127.0.0.1');
// SIGTERM comes only after the sidecar has drained.
process.on('SIGTERM', () => server.close());
