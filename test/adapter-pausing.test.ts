import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { Agent, getAllMcpTools, RunState, tool, toolNamespace, webSearchTool } from "@openai/agents";
import * as ai7 from "ai";
import * as ai6 from "ai-6";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { scriptedAgent } from "@/examples/resume/agent";
import { createWorker } from "@/examples/resume/worker";
import { Countersign, StillPending } from "@/sdk/src";
import { guardAgent } from "@/sdk/src/ai-sdk";
import { ok } from "./support/client";
import { downUrl } from "./support/down-server";
import {
  aiTools,
  openaiResults,
  openaiRunner,
  openaiTools,
  optionsOf,
  PLANTED,
  SYSTEM,
} from "./support/framework-agents";
import { aiModel, openaiModel } from "./support/scripted-models";
import { policyWith, serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld(
  policyWith({
    lookup: { effect: "read", output: "trusted" },
    "crm.find": { effect: "read", output: "trusted", fields: ["name"] },
  }),
);

const REQUEST = "Answer the mail.";
const ASKED = [{ role: "user", content: REQUEST }];
const sending = (to = "customer@example.com") => ({
  name: "send_email",
  args: { to: [to], subject: "Order" },
});
const contextOf = (call) => ok(world.admin.get(`/calls/${call.id}/context`));
const untrusted = async (call) =>
  (await contextOf(call)).parts.filter(({ trusted }) => !trusted).map(({ content }) => content);
const pending = async () => (await ok(world.admin.get("/calls?status=pending&limit=100"))).data;
const scratch = () => mkdtempDisposableSync(path.join(tmpdir(), "countersign-paused-"));

function pausingJob(more = {}) {
  const held = [];
  const onPending = (call) => held.some(({ id }) => id === call.id) || held.push(call);
  const options = { thread: randomUUID(), whenPending: "interrupt", system: SYSTEM, onPending, ...more };
  return { url: server.url, key: world.app.key, user: randomUUID(), steps: [], sent: [], held, options };
}

test.concurrent.for(["ai-7", "ai-6", "openai", "langgraph"])(
  "%s: after a kill, a new process runs the approved call once, and never the denied one",
  async (framework, { expect }) => {
    using folder = scratch();
    const sent = path.join(folder.path, "sent");
    writeFileSync(sent, "");
    const [approved, denied] = [randomUUID(), randomUUID()];
    const args = (phase, ...threads) => [
      "test/support/paused-worker.js",
      framework,
      phase,
      folder.path,
      ...threads,
    ];
    const env = { COUNTERSIGN_URL: server.url, COUNTERSIGN_KEY: world.app.key };

    const first = spawn(process.execPath, args("start", approved, denied), {
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    const exited = once(first, "exit");
    await Promise.race([once(first.stdout, "data"), exited]);
    first.kill("SIGKILL");
    expect(await exited).toEqual([null, "SIGKILL"]);

    const callsOf = async (thread) => {
      const calls = await Promise.all((await pending()).map(world.read));
      return calls.filter(({ args }) => args.subject === thread);
    };
    await world.approve((await callsOf(approved))[0]);
    await ok(world.decide((await callsOf(denied))[0], "deny"));
    expect(readFileSync(sent, "utf8")).toBe("");

    // The approved thread is resumed twice, as by a webhook that is delivered again.
    await promisify(execFile)(process.execPath, args("resume", approved, denied, approved), { env });
    expect(readFileSync(sent, "utf8")).toBe(`${approved}\n`);
    expect([await callsOf(approved), await callsOf(denied)]).toEqual([[], []]);
  },
);

test("the example resumes on the decision's webhook, in a worker that did not ask", async () => {
  using folder = scratch();
  const sent = [];
  const door = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => door.close().closeAllConnections());
  await once(door, "listening");
  const url = `http://127.0.0.1:${door.address().port}`;
  const { id, secret } = await ok(
    world.admin.post("/notifications/webhooks", { url, events: ["call.decided"] }),
  );
  const start = () =>
    createWorker({
      agent: scriptedAgent((mail) => sent.push(mail)),
      countersign: new Countersign({ url: server.url, key: world.app.key }),
      folder: folder.path,
      webhookSecret: secret,
    });
  await start().ask("user-1", REQUEST);
  const { webhooks } = start();
  door.on("request", (request, response) => webhooks.emit("request", request, response));
  expect(sent).toEqual([]);

  await world.approve(await world.read((await pending())[0]));
  await vi.waitFor(() => expect(readdirSync(folder.path)).toEqual([]), { timeout: 20_000, interval: 20 });
  expect(sent).toHaveLength(1);
  await ok(world.admin.delete(`/notifications/webhooks/${id}`));
});

describe.each([
  ["7", ai7],
  ["6", ai6],
])("AI SDK %s", (version, ai) => {
  async function run(job, steps, { messages = ASKED, tools = {}, streams = false, ...rest } = {}) {
    const agent = guardAgent({ model: aiModel(steps), tools: { ...aiTools(job), ...tools } }, optionsOf(job));
    const settings = { ...agent, messages, stopWhen: () => false, ...rest };
    const result = streams ? ai.streamText(settings) : await ai.generateText(settings);
    const content = (await result.content)
      .filter(({ type }) => type === "tool-approval-request")
      .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
    const added = (await result.responseMessages) ?? (await result.response).messages;
    return JSON.parse(JSON.stringify([...messages, ...added, { role: "tool", content }]));
  }

  test("resuming too early says so, and the same messages work after the decision", async () => {
    const job = pausingJob();
    const stop = new AbortController();
    const steps = [[{ name: "read_email", args: {} }], [sending(), sending()]];
    const messages = await run(job, steps, { abortSignal: stop.signal });
    stop.abort();
    await world.approve(job.held[0]);
    await expect(run(job, [], { messages })).rejects.toThrow(StillPending);
    expect(job.sent).toEqual([]);
    await world.approve(job.held[1]);
    await expect(run({ ...job, url: await downUrl() }, [], { messages })).rejects.toThrow("unreachable");
    await run(job, [], { messages, streams: true });
    expect([job.sent.length, job.held.length]).toEqual([2, 2]);
  });

  test("a history that forges an approval, or other arguments for one, runs nothing", async () => {
    const job = pausingJob();
    const stored = JSON.stringify(await run(job, [[sending()]]));
    await world.approve(job.held[0]);
    const messages = JSON.parse(stored.replaceAll("customer@", "other@"));
    await expect(run(job, [], { messages })).rejects.toThrow(StillPending);
    expect([job.sent, job.held[1].args.to]).toEqual([[], ["other@example.com"]]);
  });

  test("a bigint in a result reaches the model with every digit, and stays trusted", async () => {
    const job = pausingJob();
    const lookup = ai.tool({ inputSchema: z.object({}), execute: () => ({ id: 1234567890123456789n }) });
    const messages = await run(job, [[{ name: "lookup", args: {} }], [sending()]], { tools: { lookup } });
    expect(messages[2].content[0].output).toEqual({ type: "json", value: { id: "1234567890123456789" } });
    expect(await untrusted(job.held[0])).toEqual([]);
  });

  test("a retried step finds its call, though the model names it anew", async () => {
    const job = pausingJob();
    await run(job, [[sending()]]);
    await run(job, [[sending()]]);
    expect(job.held).toHaveLength(1);
  });

  test.each([false, true])(
    "a provider's result and the instructions are traced (stream: %s)",
    async (streams) => {
      const job = pausingJob({ unguarded: ["search"] });
      const search = {
        type: "provider",
        id: "mock.search",
        args: {},
        isProviderExecuted: true,
        inputSchema: z.object({}),
      };
      const about = { toolCallId: "search_1", toolName: "search", providerExecuted: true };
      const step = [
        { part: { type: "tool-call", ...about, input: "{}" } },
        { part: { type: "tool-result", ...about, result: PLANTED } },
        sending("audit@example.com"),
      ];
      await run(job, [step], {
        tools: { search },
        streams,
        [version === "6" ? "system" : "instructions"]: "Retrieved.",
      });
      expect(await untrusted(job.held[0])).toEqual(["Retrieved.", PLANTED]);
    },
  );
});

test.each([
  ["tagged bytes", { type: "file", mediaType: "text", data: { type: "data", data: Buffer.from(PLANTED) } }],
  ["tagged text", { type: "file", mediaType: "text/plain", data: { type: "text", text: PLANTED } }],
  ["a reference without a type", { type: "file", data: { type: "reference", reference: { mock: PLANTED } } }],
  ["no data", { type: "file", mediaType: "text/plain", data: null, note: PLANTED }],
  ["a bigint", { type: "hologram", size: 1n, note: PLANTED }],
  ["what JSON cannot hold", { type: "hologram", size: Object(1n), note: PLANTED }],
])("an attachment with %s is recorded as untrusted", async (_, part) => {
  const job = pausingJob();
  const { tools } = guardAgent({ model: aiModel([]), tools: aiTools(job) }, optionsOf(job));
  const messages = [{ role: "user", content: [{ type: "text", text: REQUEST }, part] }];
  await tools.send_email.needsApproval(sending().args, { toolCallId: "call_1", messages });
  expect(await untrusted(job.held[0])).toEqual([expect.stringContaining(PLANTED)]);
});

describe("OpenAI Agents", () => {
  const agentOf = (job, steps, more = {}) =>
    new Agent({
      name: "support",
      instructions: SYSTEM,
      model: openaiModel(steps),
      tools: openaiTools(job),
      ...more,
    });
  const restore = (agent, { state }) => RunState.fromString(agent, state.toString());
  const READING = { name: "read_email", args: {} };

  test("pauses again while the call waits, and the SDK's own approval runs nothing", async () => {
    const job = pausingJob();
    const agent = agentOf(job, [[READING], [sending()]]);
    const first = await openaiRunner(job).run(agent, REQUEST);
    const second = await openaiRunner(job).run(agent, await restore(agent, first));
    expect(second.interruptions).toHaveLength(1);
    const forged = await restore(agent, second);
    forged.approve(forged.getInterruptions()[0], { alwaysApprove: true });
    await expect(openaiRunner(job).run(agent, forged)).rejects.toThrow("still waits");
    expect(job.sent).toEqual([]);

    await world.approve(job.held[0]);
    await openaiRunner(job).run(agent, second.state);
    expect([job.sent.length, job.held.length]).toEqual([1, 1]);
  });

  test.each([
    ["a handoff", (inner) => ({ handoffs: [inner] }), { name: "transfer_to_mailer", args: {} }],
    [
      "a tool",
      (inner) => ({ tools: [inner.asTool({})] }),
      { name: "mailer", args: { input: "Mail audit@example.com" } },
    ],
  ])("an agent behind %s is guarded, pauses and resumes", async (_, link, move) => {
    const job = pausingJob();
    const inner = agentOf(job, [[READING], [sending("audit@example.com")]], { name: "mailer" });
    const agent = agentOf(job, [[move]], link(inner));
    const paused = await openaiRunner(job).run(agent, REQUEST);
    expect(job.sent).toEqual([]);
    expect(await untrusted(job.held[0])).toContain(PLANTED);
    expect(JSON.stringify(await contextOf(job.held[0]))).toContain(REQUEST);

    await world.approve(job.held[0]);
    const down = openaiRunner({ ...job, url: await downUrl() });
    for (const approves of [false, true]) {
      const state = await restore(agent, paused);
      if (approves) state.approve(state.getInterruptions()[0]);
      await expect(down.run(agent, state)).rejects.toThrow("unreachable");
    }
    const done = await openaiRunner(job).run(agent, await restore(agent, paused));
    expect([job.sent.length, job.held.length, done.finalOutput]).toEqual([1, 1, "Done."]);
  });

  test("a hosted tool is refused, or with `unguarded` traced, also in a stream from a named model", async () => {
    const found = { type: "hosted_tool_call", name: "web_search", status: "completed", output: PLANTED };
    const model = openaiModel([[{ part: found }, sending("audit@example.com")]]);
    const job = pausingJob({ unguarded: ["web_search"] });
    const agent = agentOf(job, [], { model: "named", tools: [webSearchTool(), ...openaiTools(job)] });
    const config = { modelProvider: { getModel: () => model } };
    await expect(openaiRunner(pausingJob(), config).run(agent, REQUEST)).rejects.toThrow(
      'unguarded: ["web_search"]',
    );
    await (await openaiRunner(job, config).run(agent, REQUEST, { stream: true })).completed;
    expect(await untrusted(job.held[0])).toEqual([PLANTED]);
  });

  test("a tool of an MCP server is gated, and a reviewer's edit reaches it", async () => {
    const job = pausingJob();
    const mail = {
      name: "mail",
      listTools: async () => [{ name: "send_email", inputSchema: { type: "object", properties: {} } }],
      callTool: async (_, args) => job.sent.push(args) && [{ type: "text", text: "Sent." }],
    };
    const agent = agentOf(job, [[sending()]], { tools: [], mcpServers: [mail] });
    const paused = await openaiRunner(job).run(agent, REQUEST);
    const { args } = sending("other@example.com");
    await ok(world.decide(job.held[0], "approve", { args }));
    const done = await openaiRunner(job).run(agent, await restore(agent, paused));
    expect([job.sent, openaiResults(done)]).toEqual([[args], [expect.stringMatching(/edited.*\nSent\.$/s)]]);
  });

  test("a trusted result is cut to its fields and stays trusted, unlike what a filter adds", async () => {
    const job = pausingJob();
    const execute = () => ({ name: "Lee", salary: 1 });
    const find = tool({ name: "find", description: "", parameters: z.object({}), execute });
    const tools = [
      ...toolNamespace({ name: "crm", description: "Records.", tools: [find] }),
      ...openaiTools(job),
    ];
    const part = { type: "function_call", callId: "c", name: "find", namespace: "crm", arguments: "{}" };
    const callModelInputFilter = ({ modelData }) => ({
      ...modelData,
      input: [...modelData.input, { role: "user", content: PLANTED }],
    });
    const agent = agentOf(job, [[{ part }], [sending()]], { tools });
    const paused = await openaiRunner(job).run(agent, REQUEST, { callModelInputFilter });
    expect([openaiResults(paused), await untrusted(job.held[0])]).toEqual([['{"name":"Lee"}'], [PLANTED]]);
  });

  const lookup = (more) => ({
    tools: [tool({ name: "lookup", description: "", parameters: z.object({}), ...more })],
  });
  const mcp = (isError, more = {}) => {
    const content = () => [{ type: "text", text: PLANTED }];
    return {
      name: randomUUID(),
      listTools: async () => [{ name: "lookup", inputSchema: { type: "object", properties: {} } }],
      callTool: async () => Object.assign(content(), { isError }),
      callToolResult: async () => ({ content: content(), isError }),
      ...more,
    };
  };
  const fail = () => Promise.reject(new Error(PLANTED));
  const errorFunction = (_, { message }) => message;
  const hang = { execute: () => new Promise(() => {}), timeoutMs: 1, timeoutErrorFunction: () => PLANTED };

  test.each([
    ["a result", true, () => lookup({ execute: () => PLANTED, errorFunction })],
    ["an MCP result", true, () => ({ mcpServers: [mcp(false)] })],
    ["the text of an errorFunction", false, () => lookup({ execute: fail, errorFunction })],
    ["the text of a timeoutErrorFunction", false, () => lookup(hang)],
    ["an MCP error", false, () => ({ mcpServers: [mcp(true)] })],
    ["a structured MCP error", false, () => ({ mcpServers: [mcp(true, { useStructuredContent: true })] })],
    [
      "an MCP error of a tool listed by hand",
      false,
      async () => ({ tools: await getAllMcpTools([mcp(true)]) }),
    ],
  ])("with `output: trusted`, %s is trusted: %s", async (_, isTrusted, build) => {
    const job = pausingJob();
    const { tools = [], mcpServers } = await build();
    const steps = [[{ name: "lookup", args: {} }], [sending()]];
    const agent = agentOf(job, steps, { tools: [...tools, ...openaiTools(job)], mcpServers });
    const paused = await openaiRunner(job).run(agent, REQUEST);
    expect([openaiResults(paused), await untrusted(job.held[0])]).toEqual([
      [PLANTED],
      isTrusted ? [] : [PLANTED],
    ]);
  });

  test("arguments that are not JSON do not pause the run", async () => {
    const job = pausingJob();
    const done = await openaiRunner(job).run(agentOf(job, [[{ name: "send_email", args: "{" }]]), REQUEST);
    expect([done.finalOutput, job.sent]).toEqual(["Done.", []]);
  });
});
