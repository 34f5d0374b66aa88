export { connectForTest, kubeconfigFor } from './connect-for-test.ts';
export { startStallingProxy, type StallingProxy } from './stalling-proxy.ts';
