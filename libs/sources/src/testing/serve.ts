import { startWebServer, type WebServer } from '@tideline/test/servers';
import { onTestFinished } from 'vitest';

/** A web server that stops when the current test ends. */
export async function serve(...options: Parameters<typeof startWebServer>): Promise<WebServer> {
  const server = await startWebServer(...options);
  onTestFinished(server.stop);
  return server;
}
