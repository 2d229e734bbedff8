import pg from "pg";
import { isUnavailable } from "../is-unavailable";
import { PLAIN, readTransports, TLS_PARAMETERS, type Transport } from "./tls";

/** Where the database is, and whether new connections to it use TLS. */
export class Target {
  /** Without the TLS parameters, which node-postgres would read in its own way. */
  readonly url: string;
  /** Two for `sslmode=allow` and `prefer`. */
  readonly transports: Transport[];
  current: Transport;

  constructor(url: string) {
    const [address = "", query = ""] = url.split(/\?(.*)/s);
    const kept = query.split("&").filter((pair) => !TLS_PARAMETERS.includes(pair.split("=")[0] ?? ""));
    this.url = `${address}?${kept.join("&")}`;
    const { host } = new pg.Client({ connectionString: this.url, ssl: true });
    // libpq never encrypts a Unix socket.
    this.transports = host.startsWith("/")
      ? [PLAIN]
      : readTransports(new URLSearchParams(query), process.env);
    this.current = this.transports[0] as Transport;
  }

  /** If the server has turned TLS on or off, or changed pg_hba.conf, the next connection goes the other way. */
  noteRefusal(transport: Transport, error: Error): void {
    if (error instanceof pg.DatabaseError ? error.code !== "28000" : isUnavailable(error)) return;
    this.current = this.transports.find((other) => other !== transport) ?? transport;
  }
}
