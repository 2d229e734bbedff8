import { setFlagsFromString } from "node:v8";
import { log } from "@/lib/server/log";
import { type ServerOptions, startServer } from "./start-server";

export async function serve(options: ServerOptions): Promise<void> {
  // With memory to spare, V8 lets garbage grow to several times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=30");
  const { runtime, close } = await startServer(options);
  exitOnSignal(close);
  const { url, dataDir } = runtime.settings;
  console.log(`Countersign is ready at ${url}`);
  console.log(runtime.db.kind === "embedded" ? `Its data is in ${dataDir}` : "Its data is in PostgreSQL");
  if (runtime.setupUrl) console.log(`\nCreate the first admin with this one-time link:\n${runtime.setupUrl}`);
}

/** A repeated signal is ignored: under npm, one Ctrl-C arrives twice. */
export function exitOnSignal(cleanUp: () => Promise<void>): void {
  let stopping = false;
  async function stop(): Promise<void> {
    if (stopping) return;
    stopping = true;
    try {
      await cleanUp();
      process.exit(0);
    } catch (error) {
      log.error({ error }, "did not shut down cleanly");
      process.exit(1);
    }
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
}
