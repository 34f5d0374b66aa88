import type { Gap } from '../gap.ts';
import type { Translation } from '../translation.ts';
import type { Document, Find } from './documents.ts';

export interface Converted extends Translation<object> {
  kind: 'Autoscaler' | 'JobScaler';
  /** Differences and further steps that do not keep the result from being used. */
  notes?: Gap[];
}

export type Converter = (document: Document, find: Find) => Converted | Promise<Converted>;

export const UNCONVERTED = { kind: 'Autoscaler', spec: undefined } as const;
