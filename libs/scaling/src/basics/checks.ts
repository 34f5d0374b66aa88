import { InvalidField } from '@tideline/contracts';
import { MAX_COUNT } from './counts.ts';

// The years that a Date can hold, with room to add a period.
const MAX_INSTANT_MS = 4e15;

export function required<T>(field: string, value: T | undefined): T {
  if (value === undefined) throw new InvalidField(field, 'is required');
  return value;
}

export function checkCount(field: string, value: number | undefined, least = 0, most = MAX_COUNT): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  throw new InvalidField(field, `must be a whole number from ${String(least)} to ${String(most)}`);
}

export function checkAmount(field: string, value: number | undefined, least = 0, most = Number.MAX_VALUE): void {
  if (value === undefined || (value >= least && value <= most)) return;
  const range = most === Number.MAX_VALUE ? `${String(least)} or more` : `from ${String(least)} to ${String(most)}`;
  throw new InvalidField(field, `must be a finite number, ${range}`);
}

export function checkPositive(field: string, value: number | undefined): void {
  if (value === undefined || (value > 0 && value < Infinity)) return;
  throw new InvalidField(field, 'must be a finite number above 0');
}

export function checkInstant(field: string, value: number | undefined): void {
  if (value === undefined || Math.abs(value) <= MAX_INSTANT_MS) return;
  throw new InvalidField(field, 'must be a time in milliseconds since 1970');
}

export function checkWord(field: string, value: string | undefined, words: readonly string[]): void {
  if (value !== undefined && !words.includes(value))
    throw new InvalidField(field, `must be one of ${words.join(', ')}`);
}

export function checkSize(field: string, value: { length: number } | undefined, most: number): void {
  if (value === undefined || value.length <= most) return;
  throw new InvalidField(
    field,
    `must have at most ${String(most)} ${typeof value === 'string' ? 'characters' : 'items'}`,
  );
}

/** Checks a nested message, if it is there, and puts its field in front of the path of any complaint. */
export function checkNested<T>(field: string, value: T | undefined, check: (value: T) => void): void {
  try {
    if (value !== undefined) check(value);
  } catch (error) {
    throw error instanceof InvalidField ? error.within(field) : error;
  }
}

export function checkEach<T>(
  field: string,
  items: readonly T[],
  most: number,
  check: (item: T, index: number) => void,
): void {
  checkSize(field, items, most);
  let index = 0;
  try {
    for (const item of items) {
      check(item, index);
      index++;
    }
  } catch (error) {
    throw error instanceof InvalidField ? error.within(`${field}[${String(index)}]`) : error;
  }
}
