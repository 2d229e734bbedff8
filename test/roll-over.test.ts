import { expect, test } from "vitest";
import { Gate } from "@/lib/clients/mcp/gate";
import { textPart } from "@/lib/clients/mcp/parts";
import { StandingSession } from "@/lib/clients/mcp/standing-session";
import { LIMITS } from "@/lib/core/limits";
import { Countersign } from "@/sdk/src";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld({
  tools: {
    look: { effect: "read", internal: true },
    count: { effect: "read", internal: true },
    save: { effect: "write", internal: true },
    search: { effect: "read" },
  },
  agents: { mcp: { tools: ["look", "count", "save", "search"] } },
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes a limit for a promise
  limits: [{ id: "twice", tools: ["count"], per: "session", max: 2, window: 3600, then: "deny" }],
});
const { admin, app } = world;
const { prisma } = server.runtime.db;
const newest = async () => (await ok(admin.get("/calls?limit=1"))).data[0];
const ORIGIN = { source: "look", type: "tool_result" };
const notes = (count: number, name = "note") =>
  Array.from({ length: count }, (_, at) => textPart(ORIGIN, `${name} ${at}.`));
const textsIn = async (sessionId: string) =>
  (await prisma.part.findMany({ where: { sessionId } })).map(({ partJson }) => JSON.parse(partJson).content);

function gateway(externalId?: string) {
  const countersign = new Countersign({ url: server.url, key: app.key });
  const session = new StandingSession({ countersign, principal: "dev", intent: "Tidy up.", externalId });
  const [gate, ran] = [new Gate(session), [] as string[]];
  const call = (tool: string) =>
    gate.pass(
      { tool, args: {}, run: async () => ran.push(tool), toParts: () => [] },
      { deadline: Date.now(), isGone: () => false },
    );
  return { session, call, ran };
}

test("a full gateway session rolls over, keeping its waiting call, its limits and its end", async () => {
  const { session, call, ran } = gateway();
  await call("count");
  await call("save");
  const waiting = await newest();
  await session.record(notes(LIMITS.sessionParts + 10));
  await Promise.all([call("look"), call("count")]);
  const later = await newest();
  expect(later.session_id).not.toBe(waiting.session_id);
  expect(await prisma.session.count({ where: { originId: waiting.session_id } })).toBe(1);
  const texts = await textsIn(later.session_id);
  expect(texts).toEqual(expect.arrayContaining(["note 4000.", "note 4999.", "note 5009."]));
  expect(texts.join()).toMatch(/Not shown or traced here: 3,?749 parts/);

  await call("count");
  await world.approve(waiting);
  await call("save");
  expect(ran.toSorted()).toEqual(["count", "count", "look", "save"]);

  await ok(admin.delete(`/sessions/${waiting.session_id}`));
  await session.record(notes(LIMITS.sessionParts, "more"));
  await call("look");
  expect(ran).toHaveLength(4);
});

test("text past the quota of bytes is stored whole in the next session, which a restart finds", async () => {
  const { session, call, ran } = gateway("thread");
  const large = Array.from({ length: 6 }, (_, at) => textPart(ORIGIN, String(at).padEnd(6_000_000, " ")));
  await session.record(large);
  await call("look");
  expect(ran).toEqual(["look"]);
  const { session_id } = await newest();
  const stored = (await textsIn(session_id)).filter((text) => text.length === 6_000_000);
  expect(stored.map((text) => text[0]).sort()).toEqual(["4", "5"]);
  expect((await gateway("thread").session.current()).id).toBe(session_id);
});

test("a continued session is not clean, guards classified text, and cannot follow an ended one", async () => {
  const secret = "The merger with Halvorsen Freight closes on the ninth of March at forty euros a share.";
  const body = { principal: { id: "dev" }, intent: "Research." };
  const provenance = [{ id: "memo", content: secret, authority: "system", classification: "restricted" }];
  const first = await ok(app.post("/sessions", { ...body, provenance }));
  const continuing = { ...body, continues: first.id };
  expect((await app.post("/sessions", { ...continuing, principal: { id: "other" } })).status).toBe(403);
  const [next, same] = await Promise.all([1, 2].map(() => ok(app.post("/sessions", continuing))));
  expect(same.id).toBe(next.id);
  const call = await ok(app.post(`/sessions/${next.id}/calls`, { tool: "search", args: { query: secret } }));
  expect(call.decision).toBe("DENY_DATA");
  expect((await prisma.call.findUniqueOrThrow({ where: { id: call.id } })).clean).toBe(false);

  await ok(admin.delete(`/sessions/${next.id}`));
  for (const { id } of [first, next]) {
    expect((await app.post("/sessions", { ...body, continues: id })).body.reason).toBe("ended");
  }
});
