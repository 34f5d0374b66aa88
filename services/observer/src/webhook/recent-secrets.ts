import type { WebhookOptions } from './options.ts';

const KEEP_MS = 1000;

/** Reads each Secret at most once a second, so that unsigned requests cannot load the API server. */
export function withRecentSecrets(options: WebhookOptions): WebhookOptions['readSecret'] {
  const recent = new Map<string, { value: Promise<string | undefined>; untilMs: number }>();
  return (namespace, ref) => {
    const nowMs = options.clock.monotonic();
    for (const [key, { untilMs }] of recent) {
      if (untilMs > nowMs) break;
      recent.delete(key);
    }
    const key = `${namespace}/${ref.name}/${ref.key}`;
    const entry = recent.get(key) ?? { value: options.readSecret(namespace, ref), untilMs: nowMs + KEEP_MS };
    recent.set(key, entry);
    return entry.value;
  };
}
