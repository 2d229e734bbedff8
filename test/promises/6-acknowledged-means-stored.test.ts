import { expect, test, vi } from "vitest";
import { log } from "@/lib/server/log";
import { ok } from "../support/client";
import { serveWorld } from "../support/serve-world";
import { MAIL, POLICY } from "../support/world";

const { server, world, dump } = await serveWorld();
const { pool } = server.runtime.db;
const { admin, app, executor } = world;
const session = await world.openSession();
const submit = (body: object) => session.agent.post(`${session.path}/calls`, body);
const [toApprove, toDeny, toWithdraw] = [
  await session.submit(),
  await session.submit(),
  await session.submit(),
];
const allowed = await session.submit("read_email", {});

await pool.query(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN RAISE EXCEPTION 'the audit log is broken'; END $$`);
vi.spyOn(log, "error").mockImplementation(() => {});

// In order: each step is tried with a broken audit log, then with a sound one.
test.each([
  ["session.opened", () => app.post("/sessions", { principal: { id: "user-2" }, intent: "Help" })],
  ["turn.opened", () => app.post(`${session.path}/turns`, { intent: "More" })],
  ["provenance.added", () => app.post(`${session.path}/provenance`, { parts: [{ id: "a", content: "a" }] })],
  ["call.submitted", () => submit({ tool: "read_email", args: {} })],
  [
    "call.submitted",
    () => submit({ tool: "send_email", args: MAIL, provenance: [{ id: "b", content: "b" }] }),
  ],
  ["call.submitted", () => submit({ tool: "unknown", args: {} })],
  ["call.approved", () => world.decide(toApprove, "approve")],
  ["call.denied", () => world.decide(toDeny, "deny")],
  ["call.cancelled", () => app.delete(`/calls/${toWithdraw.id}`)],
  ["confirmation.redeemed", () => world.redeem(allowed)],
  ["call.completed", () => executor.post(`/calls/${allowed.id}/outcome`, { ok: true })],
  ["policy.saved", () => admin.put("/policy", POLICY)],
  ["key.created", () => admin.post("/keys", { kind: "admin", name: "automation" })],
  ["key.revoked", () => admin.delete(`/keys/${executor.id}`)],
  ["person.created", () => admin.post("/users", { email: "new@example.com", name: "New", role: "auditor" })],
  ["kill_switch.engaged", () => admin.put("/kill-switch", { engaged: true, reason: "A drill" })],
  ["kill_switch.released", () => admin.put("/kill-switch", { engaged: false, reason: "Over" })],
  ["session.ended", () => app.delete(session.path)],
])("%s is stored with its event or not at all (%#)", async (action, step) => {
  const count = () => server.runtime.db.prisma.auditEvent.count({ where: { action } });
  const [before, events] = [await dump(), await count()];
  await pool.query("CREATE TRIGGER broken BEFORE INSERT ON audit_events EXECUTE FUNCTION refuse()");
  const failed = await step().finally(() => pool.query("DROP TRIGGER broken ON audit_events"));
  expect(failed.status).toBe(500);
  expect(await dump()).toEqual(before);

  await ok(step());
  expect(await count()).toBe(events + 1);
});
