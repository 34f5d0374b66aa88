import { once } from 'node:events';
import { isIP } from 'node:net';
import { checkServerIdentity, connect } from 'node:tls';
import { CallCredentials, ChannelCredentials, type experimental } from '@grpc/grpc-js';
import { readTlsFiles, type Pem, type TlsFiles } from './tls-files.ts';

/** Files, or PEM text. Without a CA the system's are trusted; a certificate and key are optional. */
export type ClientTls = Partial<TlsFiles> & Pem & { insecureSkipVerify?: boolean | undefined };

const HANDSHAKE_TIMEOUT_MS = 10_000;

/** Reads the files anew for each connection, so a renewal needs neither a timer nor a restart. */
export class ReloadingChannelCredentials extends ChannelCredentials {
  readonly #tls: ClientTls;
  readonly #serverNames: string[];
  #files: Pem;

  /** The server's certificate must be valid for one of `serverNames`. */
  constructor(tls: ClientTls, serverNames: string[]) {
    super();
    this.#tls = tls;
    this.#serverNames = serverNames;
    this.#files = readTlsFiles(tls);
  }

  _isSecure(): boolean {
    return true;
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(): experimental.SecureConnector {
    return {
      connect: async (plain) => {
        const socket = connect({
          ...this.#currentPem(),
          socket: plain,
          ALPNProtocols: ['h2'],
          servername: this.#serverNames.find((name) => !isIP(name)),
          rejectUnauthorized: !this.#tls.insecureSkipVerify,
          checkServerIdentity: (_host, certificate) => {
            const errors = this.#serverNames.map((name) => checkServerIdentity(name, certificate));
            return errors.includes(undefined) ? undefined : errors[0];
          },
        });
        const timer = setTimeout(() => socket.destroy(new Error('the TLS handshake timed out')), HANDSHAKE_TIMEOUT_MS);
        timer.unref();
        // The HTTP/2 session reports later errors.
        socket.on('error', () => undefined);
        await once(socket, 'secureConnect').finally(() => {
          clearTimeout(timer);
        });
        return { socket, secure: true };
      },
      waitForReady: () => Promise.resolve(),
      getCallCredentials: () => CallCredentials.createEmpty(),
      destroy: () => undefined,
    };
  }

  #currentPem(): Pem {
    try {
      this.#files = readTlsFiles(this.#tls, this.#files);
    } catch {
      // A renewal is under way: the previous files still serve.
    }
    const { ca = this.#files.ca, cert = this.#files.cert, key = this.#files.key } = this.#tls;
    return { ca, cert, key };
  }
}
