import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { openSync, writeFileSync } from "node:fs";
import path from "node:path";
import pRetry from "p-retry";
import { freePort } from "@/scripts/lib/free-port";
import { emptyFolder } from "@/test/support/database";
import { type Load, load } from "./load";

/** The checks that the gate makes of the benchmark's call, apart from the search for sensitive data. */
const REGO = `package gate
default decision := "DENY_TOOL"
tools := {"bot": {"search", "traced", "post"}}
decision := "ALLOW" if {
  not data.killed
  input.tool in tools[input.agent]
  input.tool == "search"
  is_string(input.args.query)
}`;

const BARE_SERVER = `require("node:http").createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => response.end(JSON.stringify(JSON.parse(Buffer.concat(chunks)))));
}).listen(process.argv[1], "127.0.0.1")`;

/** A server that stays up, so that it can be measured in turn with others. */
export interface Baseline {
  /** With the call that it was warmed up on, unless another is given. */
  measure(seconds: number, call?: object): Promise<Load>;
  stop(): Promise<void>;
}

async function warmedUp(child: ChildProcess, url: string, call: object): Promise<Baseline> {
  const asking = (about = call): { url: string; body: string } => ({
    url,
    body: JSON.stringify({ input: { agent: "bot", ...about } }),
  });
  const target = asking();
  const exited = once(child, "exit");
  const stop = async (): Promise<void> => {
    child.kill();
    await exited;
  };
  try {
    await pRetry(() => fetch(url, { method: "POST", body: target.body }), {
      retries: 100,
      minTimeout: 50,
      factor: 1,
    });
    await load(target, 1);
  } catch (error) {
    await stop();
    throw error;
  }
  return { measure: (seconds, other) => load(asking(other), seconds), stop };
}

export async function startBareServer(call: object): Promise<Baseline> {
  const port = await freePort();
  const child = spawn(process.execPath, ["--input-type=commonjs", "-e", BARE_SERVER, String(port)]);
  return warmedUp(child, `http://127.0.0.1:${port}/`, call);
}

/** Open Policy Agent with its decision log to a file. Undefined if `opa` is not on PATH. */
export async function startOpa(call: object): Promise<Baseline | undefined> {
  if (spawnSync("opa", ["version"]).error) return undefined;
  const { dataDir: folder, dispose } = await emptyFolder();
  const [policy, address] = [path.join(folder, "gate.rego"), `127.0.0.1:${await freePort()}`];
  writeFileSync(policy, REGO);
  const log = openSync(path.join(folder, "decisions.log"), "w");
  const flags = ["--server", "--skip-version-check", `--addr=${address}`, "--log-level=error"];
  const child = spawn("opa", ["run", ...flags, "--set=decision_logs.console=true", policy], {
    stdio: ["ignore", log, log],
  });
  const opa = await warmedUp(child, `http://${address}/v1/data/gate/decision`, call);
  return { ...opa, stop: () => opa.stop().then(dispose) };
}
