import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { textPart } from "./parts";
import { patientFetch } from "./patient-fetch";
import { rootsWithin } from "./roots";
import { StandingSession } from "./standing-session";
import { Upstream } from "./upstream";

const folder = realpathSync(mkdtempSync(path.join(tmpdir(), "mcp-")));
afterAll(() => rmSync(folder, { recursive: true }));

test("no root reaches past a sandbox's workspace", () => {
  const at = (...names: string[]) => path.join(folder, ...names);
  for (const name of ["work/in", "work-other"]) mkdirSync(at(name), { recursive: true });
  symlinkSync(at("work-other"), at("work/link"));
  const uris = (...files: string[]) => files.map((file) => ({ uri: pathToFileURL(file).href }));
  const given = [
    ...uris("/", at("work/in"), at("work-other"), at("work/link"), at("none")),
    { uri: "https://a.test" },
  ];
  expect(rootsWithin(at("work"), given)).toEqual(uris(at("work"), at("work/in")));
});

test("an answer that outlasts fetch's own time-outs still arrives", async () => {
  const impatientFailed = Promise.withResolvers<void>();
  const server = createServer(async (request, response) => {
    if (request.url === "/body") response.flushHeaders();
    await impatientFailed.promise;
    response.end("done");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const urls = ["headers", "body"].map(
    (late) => new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${late}`),
  );
  // Loads fetch's dispatcher, to put one with the shortest time-outs in its place.
  new Headers();
  const key = Symbol.for("undici.globalDispatcher.2");
  const usual = Reflect.get(globalThis, key);
  Reflect.set(globalThis, key, new usual.constructor({ headersTimeout: 1, bodyTimeout: 1 }));
  onTestFinished(() => {
    Reflect.set(globalThis, key, usual);
    server.close().closeAllConnections();
  });
  const patient = Promise.all(urls.map(async (url) => (await patientFetch(url)).text()));
  const impatient = await Promise.allSettled(urls.map(async (url) => (await fetch(url)).text()));
  impatientFailed.resolve();
  expect(impatient.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await patient).toEqual(["done", "done"]);
});

test("an old server that ignores what it does not know is started once, and again after a crash", async () => {
  const log = path.join(folder, "starts");
  const script = `
    fs.appendFileSync(${JSON.stringify(log)}, "x");
    readline.createInterface(process.stdin).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const result = {
        initialize: { protocolVersion: "2024-11-05", capabilities: { tools: {} }, serverInfo: { name: "old", version: "1" } },
        "tools/list": { tools: [{ name: "crash" }] },
      }[method];
      if (method === "tools/call") process.exit(1);
      if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });`;
  const connection = { command: process.execPath, args: ["-e", script], env: {} };
  const upstream = new Upstream(
    { id: "old", prefix: "", connection },
    { capabilities: {}, prepare() {}, onChanged() {} },
  );
  onTestFinished(() => upstream.close());
  expect([...(await upstream.offers()).keys()]).toEqual(["crash"]);
  expect(readFileSync(log, "utf8")).toBe("x");
  await expect((await upstream.client()).callTool({ name: "crash" })).rejects.toThrow(/closed/);
  await vi.waitFor(() => expect(upstream.ready).toBeDefined(), 5000);
  expect(readFileSync(log, "utf8")).toBe("xx");
});

test("a result that comes while no session can be opened fails nothing, and goes ahead of the next call", async () => {
  const addParts = vi.fn();
  const openSession = vi.fn().mockRejectedValueOnce(new Error("Down")).mockResolvedValue({ addParts });
  const session = new StandingSession({ countersign: { openSession } } as never);
  const part = textPart({ source: "look", type: "tool_result" }, "Done.");
  await session.record([part]);
  await session.use(async () => expect(addParts).toHaveBeenCalledWith([part]));
});
