export interface TopicPartition {
  topic: string;
  partition: number;
}

export function partitionId({ topic, partition }: TopicPartition): string {
  return `${topic}/${String(partition)}`;
}

export function byTopic<T extends TopicPartition>(partitions: readonly T[]): [string, T[]][] {
  return [...Map.groupBy(partitions, ({ topic }) => topic)];
}

/** Reads a list such as `1,2,5-9`. Without a list, every partition is chosen. */
export function partitionFilter(list: string | undefined): (partition: number) => boolean {
  if (list === undefined) return () => true;
  const ranges = list.split(',').map((range) => range.split('-').map(Number));
  return (partition) => ranges.some(([first = 0, last = first]) => partition >= first && partition <= last);
}
