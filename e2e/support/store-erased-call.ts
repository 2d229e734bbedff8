// Stores and erases a call in the data folder, so that no test waits a minute for the job. A program of its
// own, since Playwright cannot load the server's modules.
import { eraseOldContent } from "@/lib/server/retention/erase";
import { ok } from "@/test/support/client";
import { startServer } from "@/test/support/server";
import { createWorld, MAIL } from "@/test/support/world";

const { settings, text } = JSON.parse(process.argv[2]);
const { admin, runtime, stop } = await startServer(settings);
const world = await createWorld(admin);
const session = await world.openSession({ intent: text, provenance: [{ id: "mail", content: text }] });
const call = await session.submit("send_email", { ...MAIL, body: text });
await ok(world.decide(call, "deny", { comment: text }));
await ok(admin.put("/retention", { days: 30 }));
await runtime.db.pool.query("UPDATE sessions SET ended_at = now() - interval '40 days'");
await eraseOldContent(runtime);
await stop();
console.log(JSON.stringify(call));
