export { launchBrowser, visit } from './browser.ts';
export { startLargeObserver, type LargeObserver } from './large-observer.ts';
