import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { exitOnSignal } from "@/lib/server/commands/serve";
import { startServer } from "@/lib/server/commands/start-server";
import { log } from "@/lib/server/log";
import { isStartupError } from "@/lib/shared/startup-error";
import { type Api, apiAsPerson } from "./api";

export interface ThrowawayServer {
  origin: string;
  admin: Api;
  /** Lines that tell a person how to sign in. */
  signIn: string;
}

/** Starts an empty server for `play`. It stays up until a signal, and its data goes with it. */
export async function onThrowawayServer(play: (server: ThrowawayServer) => Promise<void>): Promise<void> {
  const login = { email: "admin@example.com", password: randomBytes(12).toString("hex") };
  const dataDir = mkdtempSync(path.join(tmpdir(), "countersign-demo-"));
  process.on("exit", () => rmSync(dataDir, { recursive: true, force: true }));

  // Settings meant for a real installation must not lead the demo to its database, address or Slack channel.
  for (const name of Object.keys(process.env)) {
    if (/^(?:DATABASE_URL$|COUNTERSIGN_|SLACK_)/.test(name)) delete process.env[name];
  }
  Object.assign(process.env, {
    COUNTERSIGN_DATA_DIR: dataDir,
    COUNTERSIGN_ADMIN_EMAIL: login.email,
    COUNTERSIGN_ADMIN_PASSWORD: login.password,
  });

  // A line for each request would bury the story.
  log.level = "warn";

  let stopping = false;
  const starting = startServer();
  exitOnSignal(async () => {
    stopping = true;
    await (await starting).close();
  });

  try {
    const origin = (await starting).runtime.settings.url;
    const signIn = `  Console    ${origin}\n  Email      ${login.email}\n  Password   ${login.password}`;
    await play({ origin, admin: await apiAsPerson(origin, login), signIn });
  } catch (error) {
    // Stopping the server breaks off the agent's wait, which is no failure.
    if (!stopping) {
      console.error(isStartupError(error) ? error.message : error);
      process.exit(1);
    }
  }
}
