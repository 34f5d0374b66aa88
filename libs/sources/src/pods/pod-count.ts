import type { SourceFactory } from '../factory.ts';
import { watchPods, type Pod } from './pod-watch.ts';

export const createPodCountSource: SourceFactory<'pods'> = ({ selector, groupByNode }, context) => {
  const watch = watchPods(context, selector);
  const count = (pods: Pod[]): number =>
    groupByNode ? new Set(pods.flatMap(({ node }) => node ?? [])).size : pods.length;
  return {
    read: async (signal) => ({ value: count(await watch.current(signal)) }),
    watch: (hint) => watch.onChange(count, hint),
    close: watch.close,
  };
};
