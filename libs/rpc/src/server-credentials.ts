import { X509Certificate } from 'node:crypto';
import { ServerCredentials } from '@grpc/grpc-js';
import { gauge, type Telemetry } from '@tideline/telemetry';
import { readTlsFiles, type Pem, type TlsFiles } from './tls-files.ts';

// Polling follows the symlink swap of a mounted Secret, which a file watch misses.
const RELOAD_INTERVAL_MS = 1000;

/** Follows the files, and asks for a client certificate without insisting: guards decide who may call. */
export class ReloadingServerCredentials extends ServerCredentials {
  readonly #timer: NodeJS.Timeout;

  constructor(files: TlsFiles, { log, meter }: Telemetry) {
    let current: Pem = readTlsFiles(files);
    super({ requestCert: true, rejectUnauthorized: false }, current);
    gauge(meter, 'tideline_tls_certificate_expiry_timestamp_seconds').addCallback((result) => {
      result.observe(new X509Certificate(current.cert ?? '').validToDate.getTime() / 1000);
    });
    let failing = false;
    this.#timer = setInterval(() => {
      try {
        const latest = readTlsFiles(files, current);
        failing = false;
        if (latest === current) return;
        current = latest;
        this.updateSecureContextOptions(current);
        log.info({ certFile: files.certFile }, 'reloaded the TLS certificate');
      } catch (error) {
        if (!failing) log.warn({ error }, 'keeping the previous TLS certificate');
        failing = true;
      }
    }, RELOAD_INTERVAL_MS).unref();
  }

  _equals(other: ServerCredentials): boolean {
    return other === this;
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
