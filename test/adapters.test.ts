import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { tool } from "ai";
import { diffLines } from "diff";
import { HumanMessage } from "langchain";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import * as after from "@/examples/ai-sdk/after";
import * as before from "@/examples/ai-sdk/before";
import { guardTools } from "@/sdk/src/ai-sdk";
import { ok } from "./support/client";
import { downUrl } from "./support/down-server";
import {
  ADAPTERS,
  aiTools,
  GRAPHS,
  type Job,
  Mail,
  mockModel,
  optionsOf,
  PLANTED,
  runAiSdk,
  SYSTEM,
  toolResults,
} from "./support/framework-agents";
import { policyWith, serveWorld } from "./support/serve-world";
import { POLICY } from "./support/world";

const { server, world } = await serveWorld(policyWith());

const mail = (subject = "Your order") => ({ to: ["customer@example.com"], subject });
const sending = (subject?: string) => ({ name: "send_email", args: mail(subject) });
const READING = { name: "read_email", args: {} };
const jobOf = (steps: Job["steps"], options = {}): Job => ({
  url: server.url,
  key: world.app.key,
  user: randomUUID(),
  sent: [],
  steps,
  options,
});

const pending = (count = 1) =>
  vi.waitFor(
    async () => {
      const { data } = await ok(world.admin.get("/calls?status=pending"));
      expect(data).toHaveLength(count);
      return data;
    },
    { timeout: 10_000, interval: 15 },
  );
const contextOf = (call) => ok(world.admin.get(`/calls/${call.id}/context`));
const partsOf = async (call) =>
  (await contextOf(call)).parts.map(({ content, trusted }) => [content, trusted]);
const deny = (call, comment?: string) => ok(world.decide(call, "deny", { comment }));
const edit = (call, args) => ok(world.decide(call, "approve", { args }));

describe.each(Object.entries(ADAPTERS))("%s", (_name, run) => {
  /** Runs one mail, and lets `act` deal with it while it is held. */
  async function held(act) {
    const job = jobOf([[sending()]]);
    const running = run(job);
    const [call] = await pending();
    expect(job.sent).toEqual([]);
    await act(call);
    const [told] = await running;
    return { told, sent: job.sent, call };
  }

  test("approved runs once", async () => {
    const { told, sent, call } = await held(world.approve);
    expect([told, sent]).toEqual(["Sent.", [mail()]]);
    await expect.poll(() => world.read(call)).toMatchObject({ status: "redeemed", outcome: { ok: true } });
  });

  test("edited runs with the edit", async () => {
    const { told, sent } = await held((call) => edit(call, mail("Corrected")));
    expect(sent).toEqual([mail("Corrected")]);
    expect(told).toMatch(/edited.*"subject":"Corrected".*\nSent\./);
  });

  test("an edit with an argument that the tool would drop runs nothing", async () => {
    const { told, sent } = await held((call) => edit(call, { ...mail(), subjekt: "Corrected" }));
    expect(sent).toEqual([]);
    expect(told).toContain("The tool was not run. A reviewer edited the arguments");
  });

  test("denied runs nothing, and the model gets the note", async () => {
    const { told, sent } = await held((call) => deny(call, "Ask for the order number first."));
    expect(sent).toEqual([]);
    expect(told).toContain("Ask for the order number first.");
  });

  test("expired runs nothing", async () => {
    await ok(
      world.admin.put("/policy", policyWith({ send_email: { ...POLICY.tools.send_email, expires_in: 1 } })),
    );
    onTestFinished(() => ok(world.admin.put("/policy", policyWith())));
    const job = jobOf([[sending()]]);
    expect(await run(job)).toEqual([expect.stringMatching(/ran out|expired/)]);
    expect(job.sent).toEqual([]);
  });

  test("killed runs nothing", async () => {
    onTestFinished(() => ok(world.admin.put("/kill-switch", { engaged: false })));
    const { told, sent } = await held(() => ok(world.admin.put("/kill-switch", { engaged: true })));
    expect(sent).toEqual([]);
    expect(told).toMatch(/kill|cancelled|stopped/);
  });

  test("server down runs nothing", async () => {
    const job = { ...jobOf([[sending()]]), url: await downUrl() };
    expect(await run(job)).toEqual([expect.stringMatching(/not run|not be reached/)]);
    expect(job.sent).toEqual([]);
  });

  test("facts, resources and an external trigger reach the gate", async () => {
    const read_email = { effect: "read", resource: "resource.owner == principal.id" };
    await ok(world.admin.put("/policy", policyWith({ read_email })));
    onTestFinished(() => ok(world.admin.put("/policy", policyWith())));
    let version = 1;
    const job = jobOf([[READING], [{ ...sending(), id: "mail" }]], {
      trigger: "external",
      facts: { send_email: () => ({ version }) },
      resource: { read_email: () => ({ owner: "other" }) },
    });
    const running = run(job);
    const [call] = await pending();
    expect(await partsOf(call)).toContainEqual(["Answer the mail.", false]);
    version++;
    await world.approve(call);
    expect(await running).toEqual([
      expect.stringContaining("not this user's"),
      expect.stringContaining("have changed"),
    ]);
    expect(job.sent).toEqual([]);
  });

  test("parallel calls stay apart", async () => {
    const job = jobOf([[sending("a"), sending("b"), sending("c")]]);
    const running = run(job);
    const [a, b, c] = (await pending(3)).sort((x, y) => x.args.subject.localeCompare(y.args.subject));
    expect(new Set([a, b, c].map((call) => call.session_id)).size).toBe(1);
    await Promise.all([edit(c, mail("c2")), deny(b, "Not b."), world.approve(a)]);
    expect(await running).toEqual([
      "Sent.",
      expect.stringContaining("Not b."),
      expect.stringContaining("Sent."),
    ]);
    expect(job.sent.map(({ subject }) => subject).sort()).toEqual(["a", "c2"]);
  });
});

test.each(Object.entries(ADAPTERS))("%s collects provenance, each part once", async (_, run) => {
  const job = jobOf([[READING], [{ ...sending(), id: "mail" }]]);
  const running = run(job);
  const [call] = await pending();
  expect(await partsOf(call)).toEqual([
    ["Answer the mail.", true],
    [SYSTEM, true],
    [PLANTED, false],
  ]);
  await deny(call);
  await running;
});

describe("AI SDK", () => {
  const user = (content) => ({ role: "user", content });

  test("the example is guarded in at most five added lines", async () => {
    const [plain, guarded] = ["before", "after"].map((name) =>
      readFileSync(`examples/ai-sdk/${name}.ts`, "utf8"),
    );
    const added = diffLines(plain, guarded).filter((change) => change.added);
    expect(added.reduce((sum, { count }) => sum + count, 0)).toBeLessThanOrEqual(5);

    vi.stubEnv("COUNTERSIGN_URL", server.url).stubEnv("COUNTERSIGN_KEY", world.app.key);
    onTestFinished(() => void vi.unstubAllEnvs());
    const job = jobOf([[sending()]]);
    const ask = ({ answer }) =>
      answer({ model: mockModel(job.steps), tools: aiTools(job), user: { id: job.user }, prompt: "Answer." });
    await ask(before);
    // Twice, since the same prompt and call id in another run are another call.
    for (const count of [1, 2]) {
      const running = ask(after);
      const [call] = await pending();
      expect(job.sent).toHaveLength(count);
      await world.approve(call);
      expect(await running).toBe("Done.");
      expect(job.sent).toHaveLength(count + 1);
    }
  });

  test("each user message opens a turn, a reused call id is a new call, and a retried run repeats nothing", async () => {
    const job = jobOf([[sending()], [sending()]], { thread: "chat-1" });
    const file = { type: "file", mediaType: "text/plain", data: Buffer.from(PLANTED).toString("base64") };
    const first = [user([{ type: "text", text: "Mail them." }, file])];
    const second = [...first, user("Again."), { role: "assistant", content: "Sure?" }, user("Yes.")];
    const calls = [];
    for (const messages of [first, second]) {
      const running = runAiSdk(job, messages);
      for (const _ of job.steps) calls.push(await world.approve((await pending())[0]));
      await running;
    }
    expect(new Set(calls.map((call) => call.session_id)).size).toBe(1);
    expect(await Promise.all(calls.map(async (call) => (await contextOf(call)).turn))).toEqual([1, 1, 3, 3]);
    expect((await partsOf(calls[3])).filter(([content]) => content.includes(PLANTED))).toEqual([
      [PLANTED, false],
    ]);
    await runAiSdk(job, second);
    expect(job.sent).toHaveLength(4);
  });

  test("a streaming tool starts after approval, and its results stream", async () => {
    const job = jobOf([]);
    const streaming = tool({
      inputSchema: Mail,
      async *execute(input) {
        job.sent.push(input);
        yield* ["Sending.", "Sent."];
      },
    });
    const { send_email } = guardTools({ send_email: streaming }, optionsOf(job));
    const results = send_email.execute(mail(), { toolCallId: "1", messages: [user("Mail them.")] });
    const [call] = await pending();
    expect(job.sent).toEqual([]);
    await world.approve(call);
    const seen = [];
    for await (const result of results) seen.push(result);
    expect([seen, job.sent]).toEqual([["Sending.", "Sent."], [mail()]]);
  });

  test("an edit that the tool's schema would change does not run", async () => {
    const job = jobOf([[sending()]]);
    const inputSchema = Mail.extend({ subject: z.string().transform((subject) => `Re: ${subject}`) });
    const send_email = tool({ inputSchema, execute: (input) => job.sent.push(input) });
    const running = runAiSdk(job, undefined, { send_email });
    await edit((await pending())[0], mail("Corrected"));
    expect(await running).toEqual([expect.stringContaining("would change them")]);
    expect(job.sent).toEqual([]);
  });

  test("a tool without execute is refused unless it is named as unguarded", () => {
    const tools = { ask_user: tool({ inputSchema: z.object({}) }) };
    expect(() => guardTools(tools, optionsOf(jobOf([])))).toThrow(/"ask_user" has no execute/);
    expect(guardTools(tools, optionsOf(jobOf([], { unguarded: ["ask_user"] }))).ask_user).toBe(
      tools.ask_user,
    );
  });
});

describe.each(Object.entries(GRAPHS))("%s with a checkpointer", (name, build) => {
  const config = { configurable: { thread_id: "thread-1" } };
  const question = () => ({ messages: [new HumanMessage("Answer the mail.")] });

  /** `restart` builds everything anew but the checkpointer. Its model has nothing more to call. */
  function graphOf(job: Job, read?) {
    const saver = new MemorySaver();
    const restart = (resume, changes = {}) =>
      build({ ...job, steps: [], ...changes }, saver, read).invoke(new Command({ resume }), config);
    return { start: (input = question()) => build(job, saver, read).invoke(input, config), restart };
  }

  test("interrupted, restarted and resumed, it finds its call; a resume value approves nothing", async () => {
    const job = jobOf([[READING, sending()]], { whenPending: "interrupt" });
    // It is still running when the mail interrupts.
    const read = vi.fn(() => setTimeout(200, PLANTED));
    const { start, restart } = graphOf(job, read);
    const paused = await start();
    const [call] = await pending();
    const link = [{ value: { call_id: call.id, review_url: call.review_url } }];
    expect(paused.__interrupt__).toMatchObject(link);
    for (const resume of [true, "approve", { decisions: [{ type: "approve" }] }]) {
      expect((await restart(resume)).__interrupt__).toMatchObject(link);
    }
    expect(job.sent).toEqual([]);
    await edit(call, mail("Corrected"));
    expect(toolResults(await restart(true))).toEqual([PLANTED, expect.stringContaining("Corrected")]);
    expect(job.sent).toEqual([mail("Corrected")]);
    expect(read).toHaveBeenCalledOnce();
  });

  test("resumed while the server cannot be asked, it stays paused and keeps its approval", async () => {
    const job = jobOf([[sending()]], { whenPending: "interrupt" });
    const { start, restart } = graphOf(job);
    await start();
    await world.approve((await pending())[0]);
    const url = await downUrl();
    for (const changes of [{ url }, { key: "revoked" }]) {
      const paused = await restart(true, changes);
      expect(paused.__interrupt__).toMatchObject([
        { value: { tool: "send_email", error: expect.any(String) } },
      ]);
    }
    expect([toolResults(await restart(true)), job.sent]).toEqual([["Sent."], [mail()]]);
  });

  test("a job that is retried from the start does not ask for its mail again", async () => {
    const job = jobOf([[sending()]], { whenPending: "interrupt" });
    await graphOf(job).start();
    await world.approve((await pending())[0]);
    expect(toolResults(await graphOf(job).start())).toEqual(["Sent."]);
    await graphOf(job).start();
    await pending(0);
    expect(job.sent).toEqual([mail()]);
  });

  test("of two interrupted calls, only the approved one runs", async () => {
    const job = jobOf([[sending("a"), sending("b")]], { whenPending: "interrupt" });
    const { start, restart } = graphOf(job);
    expect((await start()).__interrupt__).toHaveLength(name === "ToolNode" ? 1 : 2);
    for (const call of await pending(2))
      await (call.args.subject === "a" ? world.approve(call) : deny(call, "No."));
    expect(toolResults(await restart(true))).toEqual(["Sent.", expect.stringContaining("No.")]);
    expect(job.sent).toEqual([mail("a")]);
  });

  test("a tool's own interrupt pauses the graph, and the tool finishes on resume", async () => {
    const { start, restart } = graphOf(jobOf([[READING]]), () => `Read ${interrupt("Which folder?")}`);
    expect((await start()).__interrupt__).toMatchObject([{ value: "Which folder?" }]);
    expect(toolResults(await restart("inbox"))).toEqual(["Read inbox"]);
  });

  test("the model gets only the policy's fields", async () => {
    await ok(world.admin.put("/policy", policyWith({ read_email: { effect: "read", fields: ["subject"] } })));
    onTestFinished(() => ok(world.admin.put("/policy", policyWith())));
    const { start } = graphOf(jobOf([[READING]]), () =>
      JSON.stringify({ subject: "Hello", body: "Private" }),
    );
    expect(toolResults(await start())).toEqual(['{"subject":"Hello"}']);
  });

  test("a tool's error reaches the model", async () => {
    const { start } = graphOf(jobOf([[READING]]), () => Promise.reject(new Error("No mailbox.")));
    expect(toolResults(await start())).toEqual([expect.stringContaining("No mailbox.")]);
  });

  test("a model's summary is not the user's word, nor is an attached file", async () => {
    const summary = new HumanMessage({ content: PLANTED, additional_kwargs: { lc_source: "summarization" } });
    const file = { type: "file", mimeType: "text/csv", data: Buffer.from("a,b").toString("base64") };
    const asked = new HumanMessage({ content: [{ type: "text", text: "Mail it." }, file] });
    await graphOf(jobOf([[sending()]], { whenPending: "interrupt" })).start({ messages: [asked, summary] });
    const [call] = await pending();
    await deny(call);
    expect(await partsOf(call)).toEqual([
      ["Mail it.", true],
      [SYSTEM, true],
      ["a,b", false],
      [PLANTED, false],
    ]);
  });
});
