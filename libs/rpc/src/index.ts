export { isLoopback, joinHostPort, parseAddresses } from './address.ts';
export { createBatcher, MAX_BATCH, type BatcherOptions } from './batcher.ts';
export type { ClientTls } from './client-credentials.ts';
export { createClient, type CallOptions, type Client, type ClientOptions } from './client.ts';
export { MAX_MESSAGE_BYTES, type Incoming, type Outgoing } from './codec.ts';
export { failureOf, RpcError, type RpcCode } from './rpc-error.ts';
export { startServer, type RpcServer, type ServerOptions } from './server.ts';
export { implement, requirePeer, type Call, type Guard, type Handlers, type Implementation } from './service.ts';
export type { TlsFiles } from './tls-files.ts';
