import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { toolPath } from '../stack/index.ts';

export async function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: await toolPath('chromium'), args: ['--disable-gpu', '--disable-quic'] });
}

export interface Visit {
  page: Page;
  /** Script errors, breaches of the Content-Security-Policy, and requests to anywhere but the console. */
  mishaps: string[];
}

/** Opens the URL as a new viewer, with nothing stored. */
export async function visit(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Visit> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 }, ...options });
  page.setDefaultTimeout(60_000);
  const mishaps: string[] = [];
  page.on('pageerror', (error) => mishaps.push(error.message));
  page.on('console', (message) => {
    // A refusal by the server is logged too, and is for the page to show.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load')) mishaps.push(message.text());
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) mishaps.push(`asked for ${request.url()}`);
  });
  await page.goto(url);
  return { page, mishaps };
}
