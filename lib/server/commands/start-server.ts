import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createNodeApi } from "@/lib/server/api/node-adapter";
import { getRuntime, type StartedRuntime } from "@/lib/server/start/start-runtime";
import { packageRoot } from "@/lib/shared/package-root";
import { StartupError } from "@/lib/shared/startup-error";
import { listen, stopListening } from "./http-server";
import { servePages } from "./serve-pages";

export interface ServerOptions {
  dev?: boolean;
}

export interface RunningServer {
  runtime: StartedRuntime;
  close(): Promise<void>;
}

/** The longest wait for a database that has stopped answering. What was acknowledged is already stored. */
const CLOSE_TIMEOUT_MS = 4_000;

/** Serves the API and the console from one port, with the settings in `process.env`. Once a process. */
export async function startServer({ dev = false }: ServerOptions = {}): Promise<RunningServer> {
  const dir = packageRoot();
  if (!dev && !existsSync(path.join(dir, ".next", "BUILD_ID"))) {
    throw new StartupError(`The console has not been built. Run \`npm run build\` in ${dir}.`);
  }
  // React and Next read these as they load.
  Object.assign(process.env, { NODE_ENV: dev ? "development" : "production", NEXT_TELEMETRY_DISABLED: "1" });

  const runtime = await getRuntime();
  try {
    const { default: next } = await import("next");
    const pages = next({ dev, dir, hostname: runtime.settings.host, port: runtime.settings.port });
    await pages.prepare();
    const servePage = servePages(runtime, pages.getRequestHandler());
    // The API is answered ahead of Next, whose routing costs more than a whole decision.
    const serveApi = createNodeApi(runtime);
    const server = await listen(runtime.settings, (request, response) => {
      if (!serveApi(request, response)) servePage(request, response);
    });
    return {
      runtime,
      async close(): Promise<void> {
        const stopped = stopListening(server);
        runtime.drain();
        await stopped;
        await Promise.race([
          Promise.all([pages.close(), runtime.close()]),
          sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false }),
        ]);
      },
    };
  } catch (error) {
    await runtime.close();
    throw error;
  }
}
