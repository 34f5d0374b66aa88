const MAX_DEPTH = 5;

/** One line that says what went wrong, with the causes that Node hides behind "fetch failed" or an empty message. */
export function errorMessage(error: unknown): string {
  return describe(error, MAX_DEPTH) || 'unknown error';
}

function describe(error: unknown, depth: number): string {
  if (error === undefined || error === null || depth === 0) return '';
  if (typeof error !== 'object') return (error as { toString(): string }).toString();
  const { message, code, cause, errors } = error as Record<string, unknown>;
  const inner = Array.isArray(errors) ? errors : [cause];
  const causes = [...new Set(inner.map((each) => describe(each, depth - 1)))].filter(Boolean).join('; ');
  const own = textOf(message) || (causes ? '' : textOf(code));
  if (own.includes(causes)) return own;
  return own ? `${own}: ${causes}` : causes;
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value.trim() : '';
}
