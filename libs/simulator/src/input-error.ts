/** A trace or a policy that cannot be used. The message names the place, the cause and the fix. */
export class InputError extends Error {
  constructor(problem: string, line?: number) {
    super(line === undefined ? problem : `line ${String(line)}: ${problem}`);
    this.name = 'InputError';
  }
}

/** A user's text, short and without control characters, for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}...` : text);
}
