import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageRoot } from "@/lib/shared/package-root";
import { freePort } from "@/scripts/lib/free-port";
import type { Storage } from "./database";
import { QUICK_START } from "./node-flags";

/** Only under Vitest and Playwright: benchmarks start their servers here too, and must measure the real thing. */
const NODE_FLAGS = process.env.VITEST || process.env.TEST_WORKER_INDEX ? QUICK_START : [];

export const PROCESS_ADMIN = { email: "admin@example.com", password: "a password for tests only" };

export interface ServerProcess {
  url: string;
  port: number;
  child: ChildProcess;
  /** Everything that it has printed so far. */
  output(): string;
  /** The exit code, or null after a signal. */
  exited: Promise<number | null>;
  /** Resolves once it is healthy, and rejects with its output if it exits first. */
  ready(): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Runs the built `countersign serve` from another folder, with no setting inherited from this shell. */
export async function spawnServer(
  storage: Pick<Storage, "dataDir" | "databaseUrl">,
  env: Record<string, string> = {},
  command = path.join(packageRoot(), "dist", "countersign.js"),
): Promise<ServerProcess> {
  const port = Number(env.PORT ?? (await freePort()));
  const url = `http://127.0.0.1:${port}`;
  const child = spawn(process.execPath, [...NODE_FLAGS, command, "serve"], {
    cwd: tmpdir(),
    env: {
      NODE_ENV: "production",
      PATH: process.env.PATH,
      PORT: String(port),
      COUNTERSIGN_URL: url,
      COUNTERSIGN_DATA_DIR: storage.dataDir,
      COUNTERSIGN_ADMIN_EMAIL: PROCESS_ADMIN.email,
      COUNTERSIGN_ADMIN_PASSWORD: PROCESS_ADMIN.password,
      ...(storage.databaseUrl && { DATABASE_URL: storage.databaseUrl, COUNTERSIGN_SECRET: "test".repeat(8) }),
      ...env,
    },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  const exited = once(child, "close").then(([code]) => code);
  return {
    url,
    port,
    child,
    exited,
    output: () => output,
    async ready() {
      while (child.exitCode === null && child.signalCode === null) {
        if (output.includes("is ready") && (await fetch(`${url}/api/health`)).ok) return;
        await sleep(25);
      }
      throw new Error(`The server exited with ${(await exited) ?? child.signalCode}:\n${output}`);
    },
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}

/** Signs in through next-auth as a browser does, and returns the Cookie header. */
export async function signInWithPassword(url: string, credentials = PROCESS_ADMIN): Promise<string> {
  const csrf = await fetch(`${url}/api/auth/csrf`);
  const answer = await fetch(`${url}/api/auth/callback/credentials`, {
    method: "POST",
    redirect: "manual",
    headers: { cookie: cookiesOf(csrf), origin: url },
    body: new URLSearchParams({ ...credentials, csrfToken: (await csrf.json()).csrfToken, json: "true" }),
  });
  const cookie = cookiesOf(answer);
  if (!cookie.includes("session-token"))
    throw new Error(`Sign-in failed: ${answer.status} ${await answer.text()}`);
  return cookie;
}

function cookiesOf(response: Response): string {
  return response.headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");
}
