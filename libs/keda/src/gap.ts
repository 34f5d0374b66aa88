import type { z } from 'zod';
import { toDotPath } from 'zod/v4/core';

export type Path = PropertyKey[];

/**
 * Set when the object itself may be right. `MissingInput`: something that it refers to was not found.
 * `NotAllowed`: Tideline's operator has to allow something first.
 */
export type GapReason = 'MissingInput' | 'NotAllowed';

/** Something in an object that Tideline cannot carry over, or warns of. The message never holds a credential. */
export interface Gap {
  path: Path;
  message: string;
  reason?: GapReason | undefined;
  /** Set when only this trigger is concerned. */
  trigger?: { type: string; name?: string | undefined } | undefined;
}

/** Gives up translating one part of an object. The path, if any, is relative to that part. */
export class Untranslatable extends Error {
  readonly path: Path;
  readonly reason: GapReason | undefined;

  constructor(message: string, path: Path = [], reason?: GapReason) {
    super(message);
    this.name = 'Untranslatable';
    this.path = path;
    this.reason = reason;
  }
}

/** Any other error is thrown again. */
export function gapFrom(error: unknown, base: Path): Gap {
  if (!(error instanceof Untranslatable)) throw error;
  return { path: [...base, ...error.path], message: error.message, reason: error.reason };
}

/** Gives undefined for a part that cannot be translated, and adds the reason to `gaps`. */
export function attempt<Part>(gaps: Gap[], base: Path, translate: () => Part): Part | undefined {
  try {
    return translate();
  } catch (error) {
    gaps.push(gapFrom(error, base));
    return undefined;
  }
}

export function gapText({ path, message, trigger }: Gap): string {
  const where = path.length > 0 ? `${toDotPath(path)}: ` : '';
  // An index alone is hard to find in a long manifest.
  const about = trigger ? ` (the ${trigger.type} trigger${trigger.name ? ` "${trigger.name}"` : ''})` : '';
  return where + message + about;
}

/** Reads a value by its schema. Fields that the schema lacks are gaps, but do not make the rest unreadable. */
export function readBySchema<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  base: Path,
  gaps: Gap[],
): Value | undefined {
  const { data, error } = schema.safeParse(value, {
    error: ({ code, input }) => (code === 'invalid_type' && input === undefined ? 'is required' : undefined),
  });
  for (const issue of error?.issues ?? []) {
    const path = [...base, ...issue.path];
    if (issue.code !== 'unrecognized_keys') gaps.push({ path, message: issue.message });
    else gaps.push(...issue.keys.map((key) => ({ path: [...path, key], message: 'this field is not supported' })));
  }
  return error?.issues.every(({ code }) => code === 'unrecognized_keys') ? (value as Value) : data;
}

/** Drops what is undefined, so that equal translations compare equal. */
export function compact<Value extends object>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}
