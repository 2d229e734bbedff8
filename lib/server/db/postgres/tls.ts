// libpq's TLS parameters, for node-postgres. Its own libpq mode knows neither `allow`, the fall-back of `prefer`,
// `sslrootcert=system`, the variables nor the default files.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import {
  type ConnectionOptions,
  createSecureContext,
  getCACertificates,
  type SecureContextOptions,
} from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { log } from "@/lib/server/log";
import { fileProblem } from "@/lib/shared/file-problem";

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** What node-postgres's own `ssl` parameter meant. */
const SSL_VALUES: Record<string, string> = {
  true: "verify-full",
  1: "verify-full",
  0: "disable",
  false: "disable",
  "no-verify": "no-verify",
};
const DEFAULT_FILES = {
  sslrootcert: "root.crt",
  sslcrl: "root.crl",
  sslcert: "postgresql.crt",
  sslkey: "postgresql.key",
};
const FILE_PARAMETERS = Object.keys(DEFAULT_FILES);
export const TLS_PARAMETERS = ["ssl", "sslmode", "sslpassword", ...FILE_PARAMETERS];

type Environment = Record<string, string | undefined>;

/** A value, with the name under which it was given. */
interface Setting {
  name: string;
  value: string;
}

/** Gives the `ssl` option for a new connection. */
export type Transport = () => ConnectionOptions | false;

export const PLAIN: Transport = () => false;

function setting(query: URLSearchParams, env: Environment, name: string): Setting | undefined {
  const given = query.getAll(name).at(-1);
  if (given) return { name, value: given };
  const variable = `PG${name.toUpperCase()}`;
  return env[variable] ? { name: variable, value: env[variable] } : undefined;
}

function isDirect(query: URLSearchParams, env: Environment): boolean {
  return setting(query, env, "sslnegotiation")?.value === "direct";
}

function readMode(query: URLSearchParams, env: Environment, isSystem: boolean): string {
  const ssl = query.get("ssl");
  if (ssl && !Object.hasOwn(SSL_VALUES, ssl))
    throw new Error("ssl must be true or false. Use sslmode instead.");
  const given =
    ssl && !query.get("sslmode")
      ? { name: "ssl", value: SSL_VALUES[ssl] as string }
      : setting(query, env, "sslmode");
  if (!given) {
    if (isSystem || isDirect(query, env)) return "verify-full";
    // libpq would fall back to plain text when the certificate that was named does not fit.
    return FILE_PARAMETERS.some((name) => query.get(name)) ? "require" : "prefer";
  }
  if (!MODES.includes(given.value) && given.value !== "no-verify") {
    throw new Error(
      `${given.name} is ${JSON.stringify(given.value)}, and must be one of ${MODES.join(", ")}.`,
    );
  }
  if (isSystem && given.value !== "verify-full") {
    throw new Error(
      `sslrootcert=system needs sslmode=verify-full, since anyone can get a certificate from a public authority, but ${given.name} asks for ${given.value}.`,
    );
  }
  return given.value;
}

function readPem({ name, value }: Setting, holds: string): string {
  let text: string;
  try {
    text = readFileSync(value, "utf8");
  } catch (error) {
    throw new Error(`${name}: ${fileProblem("read", value, error)}`);
  }
  if (text.includes(`${holds}-----`)) return text;
  throw new Error(`${name}: ${value} holds no ${holds.toLowerCase()} in PEM form.`);
}

/** On a system that has none, Node's own list remains. */
function systemAuthorities(env: Environment): string[] | undefined {
  const hashed = (env.SSL_CERT_DIR ?? "")
    .split(path.delimiter)
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => path.join(folder, name)))
    .filter((file) => /^[0-9a-f]{8}\.\d+$/.test(path.basename(file)) && existsSync(file));
  const found = hashed.map((value) => readPem({ name: "SSL_CERT_DIR", value }, "CERTIFICATE"));
  if (env.SSL_CERT_FILE)
    found.push(readPem({ name: "SSL_CERT_FILE", value: env.SSL_CERT_FILE }, "CERTIFICATE"));
  else found.push(...getCACertificates("system"));
  return found.length > 0 ? found : undefined;
}

function readFiles(query: URLSearchParams, env: Environment, mode: string): SecureContextOptions {
  const find = (name: keyof typeof DEFAULT_FILES): Setting | undefined => {
    const value = path.join(homedir(), ".postgresql", DEFAULT_FILES[name]);
    return setting(query, env, name) ?? (existsSync(value) ? { name, value } : undefined);
  };
  const files: SecureContextOptions = {};
  const [root, crl, cert, key] = [find("sslrootcert"), find("sslcrl"), find("sslcert"), find("sslkey")];
  if (root && mode !== "no-verify") {
    files.ca = root.value === "system" ? systemAuthorities(env) : readPem(root, "CERTIFICATE");
    if (crl) files.crl = readPem(crl, "CRL");
  }
  if (cert) {
    files.cert = readPem(cert, "CERTIFICATE");
    if (!key) throw new Error(`${cert.name} also needs sslkey, the file with the certificate's private key.`);
    files.key = readPem(key, "PRIVATE KEY");
    files.passphrase = query.get("sslpassword") ?? undefined;
  } else if (setting(query, env, "sslkey")) {
    throw new Error(`${key?.name} also needs sslcert, the file with the client's certificate.`);
  }
  return files;
}

function optionsFor(files: SecureContextOptions, mode: string): ConnectionOptions {
  if (mode === "verify-ca" && !files.ca) {
    throw new Error(
      "sslmode=verify-ca needs sslrootcert, the file with your authority's certificate. For a public authority, use sslmode=verify-full.",
    );
  }
  try {
    return {
      secureContext: createSecureContext(files),
      rejectUnauthorized: mode === "verify-full" || files.ca !== undefined,
      ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
    };
  } catch (error) {
    const { reason, message } = error as Error & { reason?: string };
    throw new Error(
      `its TLS files cannot be used (${reason ?? message}). Check that sslkey belongs to sslcert, and that an encrypted key has its sslpassword.`,
    );
  }
}

/** Follows files that are renewed, and keeps the last good ones while they are half replaced. */
function encrypted(read: () => SecureContextOptions, mode: string): Transport {
  let files = read();
  let options = optionsFor(files, mode);
  return () => {
    try {
      const now = read();
      if (!isDeepStrictEqual(now, files)) [files, options] = [now, optionsFor(now, mode)];
    } catch (error) {
      log.warn({ error }, "the database's TLS files cannot be used; the earlier ones are kept");
    }
    return options;
  };
}

/** The transports that the URL's query and the environment allow, in the order to try them. */
export function readTransports(query: URLSearchParams, env: Environment): Transport[] {
  const mode = readMode(query, env, setting(query, env, "sslrootcert")?.value === "system");
  if (isDirect(query, env) && ["disable", "allow", "prefer"].includes(mode)) {
    throw new Error("sslnegotiation=direct needs sslmode=require, verify-ca or verify-full.");
  }
  if (mode === "disable") return [PLAIN];
  const tls = encrypted(() => readFiles(query, env, mode), mode);
  if (mode === "allow") return [PLAIN, tls];
  return mode === "prefer" ? [tls, PLAIN] : [tls];
}
