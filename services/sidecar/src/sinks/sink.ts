import type { Message } from '../message.ts';

export interface Outgoing extends Message {
  /** The same on every try of one write, and on no other write. */
  writeId: string;
}

export interface Sink {
  /** Resolves once the message is safe with the receiver. Connects on first use, and again after a failure. */
  write(message: Outgoing): Promise<void>;
  close(): Promise<void> | void;
}

/** The receiver will never take this message, however often it is offered. */
export class MessageRefused extends Error {}
