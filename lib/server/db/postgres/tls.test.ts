import { execFileSync, spawnSync } from "node:child_process";
import { chownSync, copyFileSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import {
  afterAll,
  afterEach,
  beforeAll,
  beforeEach,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from "vitest";
import { packageRoot } from "@/lib/shared/package-root";
import { type PostgresCluster, startPostgresCluster } from "@/scripts/lib/postgres-cluster";
import { emptyFolder, runSql } from "@/test/support/database";
import { openPostgres, withConnection } from "./open-postgres";

const IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
/** Each user may connect in one way only, but for `either`. */
const RULES = `
  host all postgres,either 127.0.0.1/32 trust
  hostssl all encrypted 127.0.0.1/32 trust
  hostnossl all plain 127.0.0.1/32 trust
  hostssl all holder 127.0.0.1/32 cert`;

let cluster: PostgresCluster;
let folder: string;
const file = (name: string) => path.join(folder, name);

/** `name.crt` and `name.key`, signed by `authority` or by itself. */
function certify(name: string, subject: string, authority?: string) {
  const signed = authority
    ? `-CA ${authority}.crt -CAkey ${authority}.key -addext basicConstraints=CA:FALSE`
    : "";
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${subject} -keyout ${name}.key -out ${name}.crt ${signed}`;
  execFileSync("openssl", command.trim().split(" "), { cwd: folder, stdio: "pipe" });
}

async function setTls(state: "on" | "off") {
  await runSql(cluster.url, `ALTER SYSTEM SET ssl = ${state}`);
  await cluster.stop();
  await cluster.start();
}

/** `user@host?query`, where `$` is the folder of certificates. The server's is for `localhost` alone. */
function urlOf(short: string) {
  const [, user, host, query = ""] = /^(\w+)(?:@([^?]+))?(\?.*)?$/.exec(short);
  return `postgresql://${user}@${host ?? "localhost"}:${new URL(cluster.url).port}/postgres${query.replaceAll("$", folder)}`;
}

async function outcome(short: string, env: Record<string, string> = {}) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value.replace("$", folder));
  try {
    const { rows } = await withConnection(urlOf(short), (client) => client.query(IS_ENCRYPTED));
    return rows[0].ssl ? "tls" : "plain";
  } catch (error) {
    expect(error).toMatchObject({ name: "StartupError", message: expect.not.stringContaining("\n") });
    return (error as Error).message;
  }
}

describe.runIf(process.env.TEST_DATABASE_URL)("TLS to PostgreSQL with a private certificate", () => {
  beforeAll(async () => {
    cluster = await startPostgresCluster();
    const storage = await emptyFolder();
    folder = storage.dataDir;
    certify("ca", "authority");
    certify("other", "another");
    certify("server", "localhost", "ca");
    certify("holder", "holder", "ca");
    execFileSync("openssl", "pkey -in holder.key -aes128 -passout pass:hunter2 -out locked.key".split(" "), {
      cwd: folder,
    });
    mkdirSync(file("home/.postgresql"), { recursive: true });
    for (const [from, to] of Object.entries({
      "ca.crt": "root.crt",
      "holder.crt": "postgresql.crt",
      "holder.key": "postgresql.key",
    }))
      copyFileSync(file(from), file(`home/.postgresql/${to}`));
    mkdirSync(file("hashed"));
    copyFileSync(file("ca.crt"), file("hashed/0123abcd.0"));

    const { rows } = await withConnection(cluster.url, (client) => client.query("SHOW data_directory"));
    const data = rows[0].data_directory;
    for (const name of ["server.crt", "server.key", "ca.crt"]) {
      copyFileSync(file(name), path.join(data, name));
      chownSync(path.join(data, name), statSync(data).uid, statSync(data).gid);
    }
    writeFileSync(path.join(data, "pg_hba.conf"), RULES);
    await runSql(
      cluster.url,
      ["either", "encrypted", "plain", "holder"].map((user) => `CREATE USER ${user}`).join(";"),
    );
    await runSql(cluster.url, "ALTER SYSTEM SET ssl_ca_file = 'ca.crt'");
    await setTls("on");
    return storage.dispose;
  });
  afterAll(() => cluster.dispose());
  beforeEach(() => void vi.stubEnv("HOME", folder));
  afterEach(() => vi.unstubAllEnvs());

  test.each<[string, string | RegExp, Record<string, string>?]>([
    ["either", "tls"],
    ["plain", "plain"],
    ["either?sslmode=disable", "plain"],
    ["encrypted?sslmode=disable", /no encryption/],
    ["either?sslmode=allow", "plain"],
    ["encrypted?sslmode=allow", "tls"],
    ["either?sslmode=prefer", "tls"],
    ["either?sslmode=prefer&sslrootcert=$/other.crt", "plain"],
    ["either?sslmode=require", "tls"],
    ["plain?sslmode=require", /pg_hba/],
    ["either@127.0.0.1?sslmode=require&sslrootcert=$/ca.crt", "tls"],
    ["either?sslmode=require&sslrootcert=$/other.crt", /Set sslrootcert/],
    ["either?sslmode=verify-ca", /needs sslrootcert/],
    ["either@127.0.0.1?sslmode=verify-ca&sslrootcert=$/ca.crt", "tls"],
    ["either?sslmode=verify-ca&sslrootcert=$/other.crt", /Set sslrootcert/],
    ["either?sslmode=verify-full", /Set sslrootcert/],
    ["either?sslmode=verify-full&sslrootcert=$/ca.crt", "tls"],
    ["either@127.0.0.1?sslmode=verify-full&sslrootcert=$/ca.crt", /host name that its certificate lists/],
    ["holder?sslmode=require", /valid client certificate/],
    ["holder?sslmode=require&sslcert=$/holder.crt&sslkey=$/holder.key", "tls"],
    ["holder?sslmode=require&sslcert=$/other.crt&sslkey=$/other.key", /unknown ca|ECONNRESET|terminated/],
    ["holder?sslmode=require&sslcert=$/holder.crt&sslkey=$/locked.key&sslpassword=hunter2", "tls"],
    ["holder?sslmode=require&sslcert=$/holder.crt&sslkey=$/locked.key&sslpassword=wrong", /sslpassword/],
    ["holder?sslmode=require&sslcert=$/holder.crt&sslkey=$/other.key", /sslkey belongs to sslcert/],
    ["holder?sslmode=require&sslcert=$/holder.crt", /also needs sslkey/],
    ["holder?sslmode=require&sslcert=$/holder.crt&sslkey=$/gone", /sslkey: .*gone: there is no such file/],
    ["either?sslmode=verify-full&sslrootcert=$/gone", /sslrootcert: .*gone: there is no such file/],
    ["either?sslmode=verify-full&sslrootcert=$/ca.key", /holds no certificate/],
    ["either?sslmode=required", /sslmode is "required", and must be one of disable, allow/],
    ["either", /PGSSLMODE is "on"/, { PGSSLMODE: "on" }],
    ["either", "plain", { PGSSLMODE: "disable" }],
    ["either?sslmode=require", "tls", { PGSSLMODE: "disable" }],
    ["either", /PGSSLROOTCERT: .*no such file/, { PGSSLMODE: "verify-ca", PGSSLROOTCERT: "$/gone" }],
    [
      "holder",
      "tls",
      {
        PGSSLMODE: "verify-full",
        PGSSLROOTCERT: "$/ca.crt",
        PGSSLCERT: "$/holder.crt",
        PGSSLKEY: "$/holder.key",
      },
    ],
    ["holder?sslmode=verify-full", "tls", { HOME: "$/home" }],
  ])("%s gives %s, as in psql, with %j", async (short, expected, env) => {
    const got = await outcome(short, env);
    expect(got).toEqual(typeof expected === "string" ? expected : expect.stringMatching(expected));
    const psql = spawnSync("psql", ["-XAtwc", IS_ENCRYPTED, urlOf(short)], { encoding: "utf8" });
    if (!psql.error) expect(psql.stdout.trim()).toBe({ tls: "t", plain: "f" }[got] ?? "");
  });

  // psql knows `system` from version 16. The rest are stricter than it, or node-postgres's own.
  test.each<[string, RegExp, Record<string, string>?]>([
    ["either?sslrootcert=system", /^tls$/, { SSL_CERT_FILE: "$/ca.crt" }],
    ["either", /^tls$/, { PGSSLROOTCERT: "system", SSL_CERT_DIR: "$/hashed" }],
    ["either?sslrootcert=system", /Set sslrootcert/],
    ["either@127.0.0.1?sslrootcert=system", /host name/, { SSL_CERT_FILE: "$/ca.crt" }],
    ["either?sslrootcert=system&sslmode=require", /needs sslmode=verify-full/],
    ["either?sslrootcert=$/other.crt", /Set sslrootcert/],
    ["either?sslmode=require&sslrootcert=$/gone", /no such file/],
    ["either?sslmode=require&sslrootcert=$", /it is a folder/],
    ["either?sslkey=$/holder.key", /also needs sslcert/],
    ["either?ssl=true", /Set sslrootcert/],
    ["either?sslmode=no-verify", /^tls$/],
    ["either?sslmode=require&uselibpqcompat=true", /^tls$/],
    ["either?sslnegotiation=quick", /sslnegotiation/],
    ["either?sslnegotiation=direct&sslmode=prefer", /needs sslmode=require/],
    ["either@localhost:x", /must look like/],
  ])("%s gives %s with %j", async (short, expected, env) => {
    expect(await outcome(short, env)).toMatch(expected);
  });

  test("the command works with a private certificate, and prints one line for a missing file", () => {
    const backUp = (short: string) =>
      spawnSync(
        process.execPath,
        [path.join(packageRoot(), "dist/countersign.js"), "admin", "backup", file("backup")],
        {
          env: {
            DATABASE_URL: urlOf(short),
            HOME: folder,
            SSL_CERT_FILE: file("ca.crt"),
          } as unknown as NodeJS.ProcessEnv,
          encoding: "utf8",
        },
      );
    expect(backUp("either?sslrootcert=$/gone").stderr).toMatch(
      /^Cannot use the database .* no such file\.\n$/,
    );
    // The database is empty, which it can tell only once it has connected.
    for (const query of ["sslmode=require", "sslrootcert=system"])
      expect(backUp(`either?${query}`).stderr).toMatch(/holds no Countersign data/);
  });

  test("a running server follows a renewed certificate, and a database that turns TLS off", async () => {
    for (const end of ["crt", "key"]) copyFileSync(file(`holder.${end}`), file(`renewed.${end}`));
    const db = await openPostgres(
      urlOf("postgres?sslmode=prefer&sslcert=$/renewed.crt&sslkey=$/renewed.key"),
    );
    onTestFinished(db.close);
    const session = async () =>
      (await db.pool.query(IS_ENCRYPTED.replace("ssl", "client_dn"))).rows[0].client_dn;
    certify("renewed", "renewed", "ca");
    expect(await session()).toBe("/CN=renewed");
    await setTls("off");
    await vi.waitFor(async () => expect(await session()).toBeNull(), 10_000);
    expect(await outcome("either?sslmode=require")).toMatch(/does not support SSL.*sslmode=disable/);
    expect(await outcome("nobody")).toMatch(/^[^;]*pg_hba[^;]*$/);
  });
});
