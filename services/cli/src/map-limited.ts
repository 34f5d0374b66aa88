/** Maps with at most `limit` calls under way, and keeps the order. */
export async function mapLimited<Item, Result>(
  items: readonly Item[],
  limit: number,
  call: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  async function work(): Promise<void> {
    for (const [index, item] of queue) results[index] = await call(item);
  }
  await Promise.all(Array.from({ length: limit }, work));
  return results;
}
