import { InvalidArgumentError, Option } from 'commander';

/** An option that also reads its TIDELINE_* variable: `--metrics-port` reads TIDELINE_METRICS_PORT. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TIDELINE_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

/** A switch. Its variable takes true or false, where commander's own switches would take any value as true. */
export function toggle(name: string, description: string): Option {
  return flag(`${name} [true|false]`, description)
    .preset('true')
    .default(false)
    .argParser((text) => {
      if (!/^(true|false|1|0|)$/i.test(text)) throw new InvalidArgumentError('Write true or false.');
      return /^(true|1)$/i.test(text);
    });
}

export function portFlag(name: string, description: string, byDefault?: number): Option {
  return flag(`${name} <port>`, description)
    .default(byDefault)
    .argParser((text) => {
      if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
        throw new InvalidArgumentError('Write a port from 0 to 65535.');
      return Number(text);
    });
}

/** May be repeated, or given several values separated by commas. */
export function listFlag(flags: string, description: string): Option {
  return flag(flags, description)
    .default([], 'none')
    .argParser((text, previous: string[]) => [
      ...previous,
      ...text
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean),
    ]);
}

export function ratioFlag(name: string, description: string, byDefault: number): Option {
  return flag(`${name} <ratio>`, description)
    .default(byDefault)
    .argParser((text) => {
      const ratio = Number(text);
      if (!text.trim() || !(ratio >= 0 && ratio <= 1)) throw new InvalidArgumentError('Write a number from 0 to 1.');
      return ratio;
    });
}

/** Its value has no slash at the end. */
export function jaegerUrlFlag(): Option {
  return flag('--jaeger-url <url>', "link to traces in this Jaeger's UI").argParser((text) => {
    if (text === '' || /^https?:$/.test(URL.parse(text)?.protocol ?? '')) return text.replace(/\/+$/, '');
    throw new InvalidArgumentError('Write a URL such as http://localhost:16686.');
  });
}
