export { describeConformance, type ConformanceSubject } from './conformance.ts';
export { startTcpProxy, type TcpProxy } from './tcp-proxy.ts';
export { secret, startTestHub, type Followed, type TestHub } from './test-hub.ts';
export { trusting, withClientCertificate } from './client-tls.ts';
