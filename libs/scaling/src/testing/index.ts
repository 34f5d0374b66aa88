export { direction, MINUTE, policyOf, SECOND, startTimeline, type Input, type Timeline } from './timeline.ts';
