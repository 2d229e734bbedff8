// npm run compare:mcp -- FOLDER [SERVER...]: makes the same requests to real MCP servers directly and through the
// gateway, under the policy that `mcp import` drafts, and prints every difference.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual, promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  ElicitRequestSchema,
  ListRootsRequestSchema,
  ResultSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { parse } from "yaml";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import { packageRoot } from "@/lib/shared/package-root";
import { findChromium } from "@/scripts/lib/find-chromium";
import { ok } from "@/test/support/client";
import { startServer } from "@/test/support/server";
import { createWorld, type World } from "@/test/support/world";
import { type Case, casesFor, PAGE, type Request } from "./cases";

const CLI = path.join(packageRoot(), "dist", "countersign.js");
const LISTS = {
  tools: "tools/list",
  resources: "resources/list",
  resourceTemplates: "resources/templates/list",
  prompts: "prompts/list",
};
/** Times differ between any two runs. */
const CLOCK = /\d{4}-\d\d-\d\dT[\d:.-]+Z|\d+:\d\d:\d\d(\s[AP]M)?|\[ *\d+ms\]/g;

const [installed, ...chosen] = process.argv.slice(2);
if (!installed) {
  console.error("Name the folder in which the servers are installed, as docs/mcp.md shows.");
  process.exit(2);
}
const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), "compare-mcp-")));
const folder = path.join(scratch, "work");

/** Everything that a client learns from a server, by request. */
async function observe(start: StdioServerParameters, requests: Request[]): Promise<JsonObject> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const client = new Client(
    { name: "compare", version: "1" },
    { capabilities: { roots: {}, elicitation: {} } },
  );
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(folder).href }] }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Lee" } }));
  const send = (request: Request): Promise<JsonObject> =>
    client.request(request, ResultSchema).then(
      (result) => JSON.parse(JSON.stringify(result).replace(CLOCK, "TIME")),
      (error: Error) => ({ error: error.message }),
    );
  await client.connect(new StdioClientTransport({ ...start, stderr: "ignore" }));
  try {
    // Some servers add tools just after the handshake.
    await sleep(500);
    const seen: JsonObject = { instructions: client.getInstructions() ?? null };
    for (const [key, method] of Object.entries(LISTS)) {
      const items = ((await send({ method, params: {} }))[key] ?? []) as JsonObject[];
      seen[method] = Object.fromEntries(items.map((item) => [item.name, item]));
    }
    for (const [index, request] of requests.entries())
      seen[`${index + 1}. ${request.params.name ?? request.method}`] = await send(request);
    return seen;
  } finally {
    await client.close();
  }
}

function differences(direct: Json | undefined, gated: Json | undefined, at: string): string[] {
  if (isDeepStrictEqual(direct, gated)) return [];
  const isError = (value: Json | undefined): boolean =>
    isJsonObject(value) && Boolean(value.isError ?? value.error);
  if (
    direct &&
    gated &&
    typeof direct === "object" &&
    typeof gated === "object" &&
    isError(direct) === isError(gated) &&
    !at.endsWith(" outputSchema")
  ) {
    const [one, other] = [direct as JsonObject, gated as JsonObject];
    return Object.keys({ ...one, ...other }).flatMap((key) =>
      differences(one[key], other[key], `${at} ${key}`),
    );
  }
  const shown = (value: Json | undefined): string => JSON.stringify(value)?.slice(0, 300) ?? "absent";
  return [`${at}\n    direct:  ${shown(direct)}\n    gateway: ${shown(gated)}`];
}

/** Approves each held call, as a person would, until `work` is done. */
async function approving<Result>(world: World, work: Promise<Result>): Promise<Result> {
  const done = work.then(
    () => true,
    () => true,
  );
  while (!(await Promise.race([done, sleep(50, false)]))) {
    for (const call of (await ok(world.admin.get("/calls?status=pending"))).data) await world.approve(call);
  }
  return work;
}

async function compare(id: string, { program, args, env, requests }: Case, mock: string): Promise<void> {
  const command = path.resolve(installed ?? "", "node_modules/.bin", program);
  if (!existsSync(command)) throw new Error(`${command} is not installed.`);
  const entry = { command, args, env, cwd: folder };
  const direct = await observe(entry, requests);

  const config = path.join(scratch, "servers.json");
  writeFileSync(config, JSON.stringify({ mcpServers: { [id]: entry } }));
  const draft = await promisify(execFile)(process.execPath, [CLI, "mcp", "import", "--config", config]);
  const server = await startServer();
  try {
    // No import can know which hosts an organisation allows.
    const egress = { allow: [{ kind: "url", match: mock }] };
    const world = await createWorld(server.admin, { ...parse(draft.stdout), egress });
    const gateway = {
      command: process.execPath,
      args: [CLI, "mcp", "--config", config, "--intent", "Do ordinary work."],
      env: { COUNTERSIGN_URL: server.url, COUNTERSIGN_KEY: world.app.key },
    };
    const found = differences(direct, await approving(world, observe(gateway, requests)), " ");
    const failed = Object.keys(direct).filter((key) =>
      /^\{"error"|"isError":true/.test(JSON.stringify(direct[key])),
    );
    console.log(
      `${id}: ${requests.length} requests, ${found.length} differences. Errors when direct: ${failed.join(", ") || "none"}.`,
    );
    for (const line of found) console.log(line);
  } finally {
    await server.stop();
  }
}

/** Serves the page, and answers as an API that repeats each request, so that a changed argument shows in the result. */
const mock = createServer(async (request, response) => {
  const { method, url = "" } = request;
  if (url === "/page") return response.setHeader("content-type", "text/html").end(PAGE);
  response.writeHead(url.includes("missing") ? 404 : 200, { "content-type": "application/json" });
  response.end(JSON.stringify({ method, url, body: await text(request) }));
}).listen(0, "127.0.0.1");
await once(mock, "listening");
try {
  const origin = `http://127.0.0.1:${(mock.address() as AddressInfo).port}`;
  for (const [id, own] of Object.entries(casesFor(folder, origin, findChromium() ?? "chromium")))
    if (chosen.length === 0 || chosen.includes(id)) await compare(id, own, origin);
} finally {
  mock.close().closeAllConnections();
  rmSync(scratch, { recursive: true });
}
