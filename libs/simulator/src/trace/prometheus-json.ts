import { z } from 'zod';
import { InputError } from '../input-error.ts';
import type { Columns } from './columns.ts';

const series = z.array(z.object({ values: z.array(z.tuple([z.number(), z.union([z.string(), z.number()])])) }));
// The HTTP API wraps the series; `promtool query range -o json` does not.
const answer = z.union([series, z.object({ data: z.object({ result: series }) }).transform(({ data }) => data.result)]);

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`this looks like JSON, but is not: ${(error as Error).message}`);
  }
}

/** The samples of a Prometheus range query that gave one series. */
export function readPrometheusJson(text: string): Columns {
  const { data: found } = answer.safeParse(parseJson(text));
  if (!found) throw new InputError("JSON must be the answer of Prometheus's /api/v1/query_range");
  const [only] = found;
  if (!only || found.length > 1) {
    throw new InputError(`the query gave ${String(found.length)} series; it must give one, as sum(...) does`);
  }
  return {
    times: only.values.map(([seconds]) => ({ text: String(seconds) })),
    values: only.values.map(([, value]) => ({ text: String(value) })),
    notes: [],
  };
}
