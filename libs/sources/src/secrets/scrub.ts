import { unescape } from 'node:querystring';
import type { Logger } from '@tideline/telemetry';
import { messageOf } from '../source-error.ts';

export type Scrub = (text: string) => string;

const MASK = '[redacted]';
// Anything shorter is masked only as a whole word, or a user called "a" would make every message unreadable.
const SHORTEST_MASKED_ANYWHERE = 4;

const PASSWORD_PATTERNS = [
  /\/\/[^:/@\s]*:([^\s,]+)@/g, // scheme://user:password@host
  /\/\/([^:/@\s]+)@/g, // scheme://token@host
  /^[^:/@\s]*:(?!\/\/)(.+)@/g, // user:password@tcp(host)
  /(?:password|token|secret|key|sig|signature)\s{0,4}=\s{0,4}(?:'((?:[^'\\]|\\.)+)'|([^\s&;]+))/gi,
];

function stringsIn(node: unknown): string[] {
  if (typeof node === 'string') return [node];
  return typeof node === 'object' && node !== null ? Object.values(node).flatMap(stringsIn) : [];
}

function passwordsIn(text: string): string[] {
  return PASSWORD_PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap((match) => {
    const password = match[1] ?? match[2] ?? '';
    return [password, unescape(password)];
  });
}

function spellingsOf(secret: string): string[] {
  return [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    new URLSearchParams({ s: secret }).toString().slice('s='.length),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString('base64'),
  ];
}

function mask(text: string, secret: string): string {
  if (secret.length >= SHORTEST_MASKED_ANYWHERE) return text.replaceAll(secret, MASK);
  return text.replace(new RegExp(`(?<!\\w)${secret.replace(/[^\w\s]/g, '\\$&')}(?!\\w)`, 'g'), MASK);
}

/** Masks the secrets, in the spellings that clients and servers echo, and passwords inside any setting. */
export function scrub(text: string, secrets: readonly string[], settings?: unknown): string {
  const embedded = [...secrets, ...stringsIn(settings)].flatMap(passwordsIn);
  const spellings = new Set([...secrets, ...embedded].filter(Boolean).flatMap(spellingsOf));
  return [...spellings]
    .sort((a, b) => b.length - a.length)
    .reduce(mask, text)
    .replace(/\b(Basic|Bearer) [\w+/=.~-]{12,}/g, `$1 ${MASK}`);
}

function scrubField(value: unknown, clean: Scrub): unknown {
  if (typeof value === 'string' || value instanceof Error) return clean(messageOf(value));
  return typeof value === 'object' && value !== null ? clean(JSON.stringify(value)) : value;
}

export function scrubbedLogger(log: Logger, clean: Scrub): Logger {
  const cleanFields = (fields: Record<string, unknown>): Record<string, unknown> =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, scrubField(value, clean)]));
  const at =
    (level: 'debug' | 'info' | 'warn' | 'error'): Logger['info'] =>
    (fields, message) => {
      log[level](cleanFields(fields), clean(message));
    };
  return {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    child: (fields) => scrubbedLogger(log.child(cleanFields(fields)), clean),
  };
}
