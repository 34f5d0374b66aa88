/** Compares two resourceVersions of one kind. Built-in kinds and custom resources have ones that are decimal and rise. */
export function isOlder(version: string, other: string): boolean {
  return version.length === other.length ? version < other : version.length < other.length;
}
