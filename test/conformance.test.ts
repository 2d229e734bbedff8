import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, test, vi } from "vitest";
import { cases, policy } from "@/conformance/cases.json";
import { Countersign, NotApproved, pickFields } from "@/sdk/src";
import { runToolUse } from "@/sdk/src/conversation";
import { toolPiece } from "@/sdk/src/history";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld(policy);
const away = createServer((socket) => socket.destroy());
await once(away.listen(0, "127.0.0.1"), "listening");
afterAll(() => away.close());

const message = (role: string, more: object) => ({ role, pieces: [], original: {}, ...more });
const connect = (url = server.url) => new Countersign({ url, key: world.app.key });

/** One case's worker, with the history that outlives its processes. */
class Worker {
  principal = { id: randomUUID() };
  countersign = connect();
  messages = [message("user", { text: "Please help." })];
  held = [];

  constructor(readonly spec) {}

  restart(how: string) {
    this.countersign = connect(how === "away" ? `http://127.0.0.1:${away.address().port}` : undefined);
    this.messages = structuredClone(how === "retry" ? this.messages.slice(0, 1) : this.messages);
  }

  review({ review, ...more }) {
    const call = this.held.at(-1);
    if (review === "take_back") return ok(world.admin.delete(`/calls/${call.id}/approval`));
    return ok(world.decide(call, review, more));
  }

  async call(step) {
    const { id, tool, args } = step.call;
    if (!this.messages.some(({ calls }) => calls?.[0].id === id))
      this.messages.push(message("assistant", { calls: [step.call] }));
    const crashed = Promise.withResolvers();
    const crash = () => new Promise(() => crashed.resolve({ ends: "crash" }));
    const runs = [];
    let [loads, says] = [0, ""];
    const loadFacts = async () => {
      if (++loads === 2 && step.while_loading)
        await (step.while_loading === "crash" ? crash() : this.review(step.while_loading));
      return step.facts[loads - 1] ?? step.facts.at(-1);
    };
    const options = {
      countersign: this.countersign,
      trigger: this.spec.trigger,
      facts: step.facts && { [tool]: loadFacts },
      resource: "resource" in step ? { [tool]: () => step.resource } : undefined,
      onPending: (call) => this.held.push(call) && step.meanwhile && this.review(step.meanwhile),
    };
    const answer = (value: unknown) =>
      this.messages.push(message("tool", { pieces: [toolPiece(tool, value)] }));
    const guarded = runToolUse(options, {
      principal: this.principal,
      thread: this.spec.thread === false ? undefined : "thread",
      messages: [...this.messages],
      toolCall: { id, name: tool, args },
      waitMs: step.suspends ? 0 : undefined,
      toPieces: (result) => [toolPiece(tool, result)],
      isError: () => false,
      async execute(approved, note, fields) {
        runs.push(approved);
        says = note ?? "";
        if (step.ends === "crash") await crash();
        if (step.throws) throw new Error(step.throws);
        return pickFields(step.result ?? "done", fields);
      },
    }).then(
      (returns) => answer(returns) && { ends: "ran", returns, says },
      (error) => {
        if (error instanceof NotApproved || !error.code) answer(error.message);
        return { ends: error.code?.replace("still_", "") ?? "threw", says: error.message };
      },
    );
    return { ...(await Promise.race([guarded, crashed.promise])), runs };
  }
}

test.concurrent.for(cases)("$name", async (spec, { expect }) => {
  const worker = new Worker(spec);
  for (const [index, step] of spec.steps.entries()) {
    if (step.user) worker.messages.push(message("user", { text: step.user }));
    else if (step.restart) worker.restart(step.restart);
    else if (step.review) await worker.review(step);
    else if (step.kill)
      await ok(world.admin.put("/kill-switch", { engaged: true, scope: { principal: worker.principal.id } }));
    else if (step.await)
      await vi.waitUntil(async () => (await world.read(worker.held.at(-1))).status === step.await, 5000);
    else if ("held" in step) expect(new Set(worker.held.map(({ id }) => id)).size).toBe(step.held);
    else {
      const { ends, runs = [], returns, says } = step;
      const seen = await worker.call(step);
      expect(seen, `step ${index + 1}: ${seen.says}`).toMatchObject({ ends });
      expect(seen.runs).toEqual(runs);
      if (returns) expect(seen.returns).toEqual(returns);
      if (says) expect(seen.says).toContain(says);
    }
  }
});
