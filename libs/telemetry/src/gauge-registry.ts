import type { Attributes, BatchObservableCallback, Meter, Observable, ObservableCallback } from '@opentelemetry/api';

/**
 * The SDK exports for ever each series that a gauge has once reported, even that of a deleted policy, and takes
 * seconds over a large fleet's. So gauges are only noted here, and each scrape writes what they observe as it comes.
 */
export interface GaugeRegistry {
  /** Notes gauges and observed counters, and passes all other instruments on to the SDK's meter. */
  meter(scope: string, sdk: Meter): Meter;
  /** In Prometheus's text format. A callback that throws loses only its own series. */
  text(): Promise<string>;
}

interface Gauge {
  name: string;
  header: string;
  scope: string;
  callbacks: Set<ObservableCallback>;
}

/** The lines of one metric. They move out of the heap in blocks, or each piece would outlive several collections. */
interface Family {
  blocks: Buffer[];
  pending: string;
}

const BLOCK_LENGTH = 16_384;

function quoted(value: Attributes[string] = ''): string {
  return `"${String(value).replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

function lineOf({ name, scope }: Gauge, value: number, labels: Attributes = {}): string {
  let line = `${name}{`;
  for (const [label, text] of Object.entries(labels)) line += `${label}=${quoted(text)},`;
  const figure = Math.abs(value) === Infinity ? `${value > 0 ? '+' : '-'}Inf` : String(value);
  return `${line}otel_scope_name="${scope}"} ${figure}\n`;
}

export function openGaugeRegistry(): GaugeRegistry {
  const gauges = new Map<Observable, Gauge>();
  const batches = new Set<BatchObservableCallback>();

  function note(scope: string, type: string, name: string, help = ''): Observable {
    const callbacks = new Set<ObservableCallback>();
    const observable: Observable = {
      addCallback: (callback) => void callbacks.add(callback),
      removeCallback: (callback) => void callbacks.delete(callback),
    };
    gauges.set(observable, { name, header: `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`, scope, callbacks });
    return observable;
  }

  async function text(): Promise<string> {
    const families = new Map<string, Family>();
    function observe(observable: Observable, value: number, labels?: Attributes): void {
      const gauge = gauges.get(observable);
      if (!gauge) return;
      let family = families.get(gauge.name);
      if (!family) families.set(gauge.name, (family = { blocks: [], pending: gauge.header }));
      family.pending += lineOf(gauge, value, labels);
      if (family.pending.length < BLOCK_LENGTH) return;
      family.blocks.push(Buffer.from(family.pending));
      family.pending = '';
    }
    const singles = [...gauges].flatMap(([observable, { callbacks }]) =>
      [...callbacks].map(async (read) => read({ observe: (value, labels) => observe(observable, value, labels) })),
    );
    await Promise.allSettled([...singles, ...[...batches].map(async (read) => read({ observe }))]);
    const blocks = [...families.values()].flatMap((family) => [...family.blocks, Buffer.from(family.pending)]);
    return Buffer.concat(blocks).toString();
  }

  return {
    meter(scope, sdk) {
      const noting: Partial<Meter> = {
        createObservableGauge: (name, options) => note(scope, 'gauge', name, options?.description),
        createObservableCounter: (name, options) => note(scope, 'counter', name, options?.description),
        addBatchObservableCallback: (callback: BatchObservableCallback) => void batches.add(callback),
        removeBatchObservableCallback: (callback: BatchObservableCallback) => void batches.delete(callback),
      };
      return Object.assign(Object.create(sdk) as Meter, noting);
    },
    text,
  };
}
