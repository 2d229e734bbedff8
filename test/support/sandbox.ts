import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { packageRoot } from "@/lib/shared/package-root";

export const CLI = path.join(packageRoot(), "dist", "countersign.js");

export const NETWORK_POLICY = {
  tools: {
    "network.connect": { effect: "read", destinations: [{ path: "/url", kind: "url" }] },
  },
  agents: { coder: { tools: ["network.connect"] } },
  egress: { unlisted: "ask", allow: [] as object[] },
};

/** Asks the system and not the product, so that a fault in the product fails the tests instead of skipping them. */
function canSandbox() {
  const probe = "socat -V && rg --version && bwrap --unshare-all --ro-bind / / --proc /proc true";
  if (spawnSync("sh", ["-c", probe]).status === 0) return true;
  if (process.env.TEST_SKIP_NOTHING) throw new Error(`The sandbox's tests cannot run. This fails: ${probe}`);
  console.warn(
    "Skipped the sandbox's tests: they need Linux with bubblewrap, socat, ripgrep and user namespaces.",
  );
  return false;
}

export const CAN_SANDBOX = canSandbox();

/** A throwaway home with a workspace in it, from which to start `countersign run`. */
export function sandboxUser(login: { url: string; key: string }, cli = CLI) {
  const home = realpathSync(mkdtempSync(path.join(tmpdir(), "countersign-home-")));
  const workspace = path.join(home, "project");
  const temporary = path.join(home, "tmp");
  for (const folder of [workspace, temporary]) mkdirSync(folder);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: temporary,
    COUNTERSIGN_URL: login.url,
    COUNTERSIGN_KEY: login.key,
    COUNTERSIGN_NOTIFIER: "off",
  } as unknown as NodeJS.ProcessEnv;

  /** `args` follow `countersign run`. */
  function start(args: string[], more: Record<string, string | undefined> = {}) {
    const child = spawn(process.execPath, [cli, "run", ...args], {
      cwd: workspace,
      env: { ...env, ...more },
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.on("data", (text) => (output.stdout += text));
    child.stderr.on("data", (text) => (output.stderr += text));
    const done = once(child, "close").then(([status]) => ({ status: status as number | null, ...output }));
    const printed = async (text: string) => {
      while (!output.stdout.includes(text)) {
        const next = once(child.stdout, "data").then(() => false);
        if ((await Promise.race([next, done])) && !output.stdout.includes(text)) {
          throw new Error(`It ended without printing ${text}: ${JSON.stringify(output)}`);
        }
      }
    };
    return { child, output, done, printed };
  }

  return {
    home,
    workspace,
    temporary,
    env,
    start,
    shell: (script: string, options: string[] = [], more = {}) =>
      start([...options, "--", "sh", "-c", script], more),
    /** `name` is under the home. */
    write(name: string, text: string, mode = 0o600) {
      const file = path.join(home, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, text, { mode });
      return file;
    },
    [Symbol.dispose]: () => rmSync(home, { recursive: true, force: true }),
  };
}

/** A server on loopback that counts its connections. `/stream` never ends. */
export async function startSite(listener?: RequestListener) {
  const server = createServer(
    listener ??
      ((request, response) =>
        request.url === "/stream" ? response.write("flowing\n") : response.end("hello\n")),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const site = {
    port,
    url: `http://127.0.0.1:${port}`,
    connections: 0,
    /** When the last one closed. */
    closedAt: undefined as number | undefined,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
  server.on("connection", (socket) => {
    site.connections++;
    socket.on("close", () => (site.closedAt = Date.now()));
  });
  return site;
}

/** Loopback is the sandbox's own unless a request goes through the proxy. */
export const CURL = "curl --silent --no-buffer --noproxy ''";
