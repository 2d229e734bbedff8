// Runs the tests that touch the database against a throwaway PostgreSQL server. Arguments go to vitest.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { packageRoot } from "@/lib/shared/package-root";
import { startPostgresCluster } from "./lib/postgres-cluster";

const cluster = await startPostgresCluster();
try {
  const vitest = spawn(
    process.execPath,
    [path.join(packageRoot(), "node_modules/vitest/vitest.mjs"), "run", ...process.argv.slice(2)],
    { cwd: packageRoot(), stdio: "inherit", env: { ...process.env, TEST_DATABASE_URL: cluster.url } },
  );
  // Outlive an interrupted run, so that the server is stopped.
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => vitest.kill(signal));
  const [code] = await once(vitest, "exit");
  process.exitCode = code ?? 1;
} finally {
  await cluster.dispose();
}
