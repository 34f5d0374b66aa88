import type { Detail, Listing, Row } from '../src/replies.ts';
import type { Feed } from './feed.ts';
import type { Place } from './place.ts';
import type { Sample } from './samples.ts';

/** What the views draw from, and what they may do. */
export interface App {
  place: Place;
  listing: Feed<Listing>;
  detail: Feed<Detail>;
  /** The rows of this tab that match the search, whatever their state. */
  found: Row[];
  /** Those of them that are in the chosen state. */
  rows: Row[];
  /** Of the open policy. */
  samples: Sample[];
  /** The instant that the chart's legends show, when it is not the present. */
  cursorAtMs?: number | undefined;
  hasToken: boolean;
  /** Typing and arrow keys replace the history entry, so that Back stays useful. */
  go(change: Partial<Place>, history?: 'push' | 'replace'): void;
  /** With no token, signs out. */
  signIn(token?: string): void;
  draw(): void;
}
