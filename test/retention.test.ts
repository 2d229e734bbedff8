import { expect, test } from "vitest";
import { eraseOldContent } from "@/lib/server/retention/erase";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { MAIL, POLICY } from "./support/world";

const { server, world, dump } = await serveWorld();

/** A session with `marker` in every piece of content, whose calls are `days` old. */
async function busySession(marker: string, { days = 0, end = true }) {
  const session = await world.openSession({
    intent: marker,
    provenance: [{ id: "host-part", content: marker, uri: marker }],
  });
  const child = await world.openSession({ parent_id: session.id, intent: marker });
  const more = { rationale: marker, provenance: [{ id: marker, content: marker, source: marker }] };
  await child.submit(marker, { [marker]: marker }, more);
  const call = await session.submit("send_email", { to: [`${marker}@example.com`], [marker]: 1 }, more);
  const args = { ...call.args, body: marker };
  await ok(world.decide(call, "approve", { comment: marker, args, remember: { free: [`/${marker}`] } }));
  await ok(world.redeem(await world.read(call), {}, world.executor, { "idempotency-key": marker }));
  await ok(world.executor.post(`/calls/${call.id}/outcome`, { ok: true, summary: marker }));
  const untraced = await session.submit("read_email", { query: marker });
  if (end) await ok(world.app.delete(session.path));
  await server.runtime.db.pool.query(
    `UPDATE sessions SET created_at = created_at - make_interval(days => $2), ended_at = ended_at - make_interval(days => $2) WHERE root_id = $1`,
    [session.id, days],
  );
  return { session, call, untraced };
}

async function isStored(marker: string) {
  await eraseOldContent(server.runtime);
  return JSON.stringify(await dump()).includes(marker);
}

test("content is erased after the period, and not before, while in use, or inside a limit's window", async () => {
  const old = await busySession("marker-old", { days: 40 });
  await busySession("marker-recent", { days: 5 });
  const live = await busySession("marker-live", { days: 40, end: false });
  const pending = await live.session.submit("send_email", MAIL);
  expect(await isStored("marker-old")).toBe(true);

  // biome-ignore lint/suspicious/noThenProperty: a field of the policy
  const limit = { id: "quarter", tools: ["write_note"], sum: "/n", window: 90 * 86400, max: 1, then: "deny" };
  await ok(world.admin.put("/policy", { ...POLICY, limits: [limit] }));
  await ok(world.admin.put("/retention", { days: 30 }));
  expect(await isStored("marker-old")).toBe(true);

  await ok(world.admin.put("/policy", POLICY));
  const events = (await dump()).audit_events;
  expect([
    await isStored("marker-old"),
    await isStored("marker-recent"),
    await isStored("marker-live"),
  ]).toEqual([false, true, true]);
  expect((await dump()).audit_events).toEqual(expect.arrayContaining(events));

  const pages = await Promise.all(
    ["", "/review", "/context"].map((page) => ok(world.admin.get(`/calls/${old.call.id}${page}`))),
  );
  expect(JSON.stringify(pages)).not.toContain("marker-old");
  expect(pages[1]).toMatchObject({
    call: { erased: true, status: "redeemed", outcome: { ok: true } },
    votes: [{ decision: "approve" }],
  });
  expect(pages[0].risk).toBeDefined();
  expect(await ok(world.admin.get(`/calls/${old.untraced.id}`))).not.toHaveProperty("risk");
  await ok(world.redeem(await world.approve(pending)));
});
