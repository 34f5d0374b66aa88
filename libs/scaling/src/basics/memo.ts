/** Remembers what a pure function made of a text. Past `capacity`, the oldest entry is forgotten. */
export function memoize<T>(capacity: number, make: (key: string) => T): (key: string) => T {
  const made = new Map<string, T>();
  return (key) => {
    const known = made.get(key);
    if (known !== undefined) return known;
    const value = make(key);
    if (made.size >= capacity) made.delete(made.keys().next().value ?? '');
    made.set(key, value);
    return value;
  };
}
