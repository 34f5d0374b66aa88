import { RpcError } from '@tideline/rpc';
import type { ScalerClient } from './scaler-client.ts';

/** A scaler's client that is replaced when its connection falls silent, which pings would find only much later. */
export interface ScalerLink {
  current(): ScalerClient;
  /** Makes a unary call. If it runs out of time and no other call was answered meanwhile, the next one reconnects. */
  call<Reply>(send: (scaler: ScalerClient) => Promise<Reply>): Promise<Reply>;
  close(): void;
}

const ranOutOfTime = (error: unknown): boolean =>
  error instanceof RpcError && (error.code === 'DeadlineExceeded' || error.code === 'Canceled');

export function createScalerLink(connect: () => ScalerClient): ScalerLink {
  let client = connect();
  // Kept open for now, because other policies' slower calls may still be answered on it.
  let previous: ScalerClient | undefined;
  let answers = 0;
  let closed = false;

  return {
    current: () => client,
    async call(send) {
      const used = client;
      const answersBefore = answers;
      try {
        const reply = await send(used);
        answers++;
        return reply;
      } catch (error) {
        if (ranOutOfTime(error) && answers === answersBefore && used === client && !closed) {
          previous?.close();
          previous = client;
          client = connect();
        }
        throw error;
      }
    },
    close() {
      closed = true;
      previous?.close();
      client.close();
    },
  };
}
