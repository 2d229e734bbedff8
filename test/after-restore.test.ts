import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { backup, restore } from "@/lib/server/commands/admin-backup";
import { eraseOldContent } from "@/lib/server/retention/erase";
import { ok } from "./support/client";
import { emptyStorage, freshStorage } from "./support/database";
import { environmentOf, serveStore } from "./support/sample-store";
import { createWorld, MAIL } from "./support/world";

const printed = vi.spyOn(console, "log").mockImplementation(() => {});

test("a restore stops everything until an admin in person releases it", async () => {
  const [source, copy] = [await freshStorage(), await emptyStorage()];
  onTestFinished(async () => void (await Promise.all([source.dispose(), copy.dispose()])));
  const before = await serveStore(source);
  const world = await createWorld(before.admin);
  const [automation, leaked] = [await world.newKey({ kind: "admin" }), await world.newKey({ kind: "admin" })];
  const old = await (await world.openSession()).submit();
  await ok(before.admin.put("/kill-switch", { engaged: true, scope: { tool: "write_note" } }));
  await before.stop();
  const file = path.join(source.dataDir, "backup.gz");
  await backup(file, environmentOf(source));
  await restore(file, environmentOf(copy));

  const { url, admin, runtime, stop } = await serveStore(copy);
  onTestFinished(stop);
  const [app, script] = [world.app.at(url), automation.at(url)];
  const session = await ok(app.post("/sessions", { principal: { id: "user-1" }, intent: "Go on." }));
  const submit = async () =>
    (await ok(app.post(`/sessions/${session.id}/calls`, { tool: "read_email", args: {} }))).status;
  expect(await submit()).toBe("denied");
  const { backup_made_at } = await ok(admin.get("/restore"));
  expect((await ok(admin.get("/audit?action=store.restored"))).data[0].details.made_at).toBe(backup_made_at);
  expect(printed.mock.calls.join("\n")).toMatch(/kill switch is engaged.*\/restore.*admin@example\.com/s);

  // Any admin key may have been revoked since the backup, so it can only read and stop things.
  const state = () => Promise.all(["/keys", "/policy", "/notifications"].map((at) => ok(admin.get(at))));
  const [keys, policy] = await state();
  for (const answer of [
    await script.put("/kill-switch", { engaged: false }),
    await script.put("/kill-switch", { engaged: false, scope: { tool: "write_note" } }),
    await script.post("/keys", { kind: "admin", name: "way back in" }),
    await script.post(`/keys/${world.app.id}/rotate`, {}),
    await script.put("/policy", { tools: {}, agents: {} }),
    await script.post("/notifications/webhooks", { url: `${url}/hook`, events: ["call.held"] }),
  ]) {
    expect([answer.status, answer.body.detail]).toEqual([403, expect.stringContaining("restored")]);
  }
  expect(await state()).toMatchObject([{ data: { length: keys.data.length } }, policy, { webhooks: [] }]);
  await ok(script.put("/kill-switch", { engaged: true }));
  await ok(script.delete(`/keys/${leaked.id}`));
  expect((await ok(script.get("/kill-switch"))).switches).toHaveLength(2);
  expect(await submit()).toBe("denied");

  // The period may have been lengthened since, too.
  await ok(admin.put("/retention", { days: 1 }));
  await runtime.db.pool.query(
    "UPDATE sessions SET ended_at = '2001-01-01Z', expires_at = '2001-01-01Z' WHERE id = $1",
    [old.session_id],
  );
  const oldArguments = () => eraseOldContent(runtime).then(() => ok(admin.get(`/calls/${old.id}`)));
  expect((await oldArguments()).args).toEqual(MAIL);

  expect((await ok(admin.put("/kill-switch", { engaged: false }))).switches).toHaveLength(1);
  expect(await ok(admin.get("/restore"))).toEqual({ backup_made_at: null });
  expect(await submit()).toBe("approved");
  expect((await oldArguments()).args).not.toEqual(MAIL);
  await ok(script.post("/keys", { kind: "monitor", name: "metrics" }));
});
