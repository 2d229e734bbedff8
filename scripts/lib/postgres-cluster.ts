import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { freePort } from "./free-port";

export interface PostgresCluster {
  /** The superuser's URL for the `postgres` database. */
  url: string;
  /** Stops the server as a crash would, and keeps its data. */
  stop(): Promise<void>;
  start(): Promise<void>;
  /** The postmaster's process id. */
  pid(): number;
  /** Stops the server and deletes its data. */
  dispose(): Promise<void>;
}

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

/** A throwaway PostgreSQL server on loopback, with its stock durability settings. */
export async function startPostgresCluster(): Promise<PostgresCluster> {
  const binaries = findBinaries();
  const owner = unprivilegedOwner();
  const folder = mkdtempSync(path.join(tmpdir(), "countersign-postgres-"));
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const data = path.join(folder, "data");
  const pidFile = path.join(data, "postmaster.pid");
  const port = await freePort();
  const password = randomBytes(16).toString("hex");
  writeFileSync(path.join(folder, "password"), password);

  async function run(program: string, ...args: string[]): Promise<void> {
    await promisify(execFile)(path.join(binaries, program), ["-D", data, ...args], { cwd: folder, ...owner });
  }
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200`;
  const cluster: PostgresCluster = {
    url: `postgresql://postgres:${password}@127.0.0.1:${port}/postgres`,
    start: () => run("pg_ctl", "start", "--wait", "--log=server.log", "-o", options),
    stop: () => run("pg_ctl", "stop", "--wait", "--mode=immediate"),
    pid: () => Number.parseInt(readFileSync(pidFile, "utf8"), 10),
    async dispose(): Promise<void> {
      if (existsSync(pidFile)) await cluster.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  try {
    await run(
      "initdb",
      "-U",
      "postgres",
      "--pwfile=password",
      "--auth=scram-sha-256",
      "-E",
      "UTF8",
      "--locale=C",
      "--no-sync",
    );
    await cluster.start();
  } catch (error) {
    await cluster.dispose();
    throw error;
  }
  return cluster;
}

function findBinaries(): string {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const folder = [
    ...(process.env.PATH ?? "").split(path.delimiter),
    ...versions
      .sort((a, b) => Number(b) - Number(a))
      .map((version) => path.join(DEBIAN_VERSIONS, version, "bin")),
  ].find((candidate) =>
    ["initdb", "pg_ctl", "postgres"].every((name) => existsSync(path.join(candidate, name))),
  );
  if (!folder)
    throw new Error("PostgreSQL's server programs were not found. Install them, or put initdb on PATH.");
  return folder;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedOwner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}
