export { openHttpClient, type HttpClient, type HttpRequest } from './client.ts';
export { expectOk, jsonOf, placeOf, type HttpReply } from './reply.ts';
export { urlUnder } from './url.ts';
export { createExpiringToken, type IssuedToken } from './expiring-token.ts';
export { openHttpServers, type HttpServer } from './servers.ts';
