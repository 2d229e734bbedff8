import { sealEvents } from "@/lib/server/audit/seal-events";
import { expireCalls } from "@/lib/server/calls/close-calls";
import { ok } from "./client";
import { startServer, type TestServer } from "./server";
import { createWorld, MAIL } from "./world";

export const SAMPLE_SECRET = "the secret of the stored sample backup 0123456789";
export const SAMPLE_PARTS = [
  { id: "odd", content: 'NUL \u0000, half a pair \ud83d, \u2028 \\ " \r\n' },
  { id: "emoji", content: "👩🏽‍🚀 🇰🇷" },
  { id: "korean", content: "주문하신 상품은 내일 발송됩니다." },
];
export const SAMPLE_COMMENT = "안 됩니다 🚫";

export function environmentOf({ dataDir, databaseUrl = "" }: { dataDir: string; databaseUrl?: string }) {
  return { COUNTERSIGN_DATA_DIR: dataDir, DATABASE_URL: databaseUrl, COUNTERSIGN_SECRET: SAMPLE_SECRET };
}

/** A server on a store that outlives it. */
export function serveStore(storage: { dataDir: string; databaseUrl?: string }) {
  return startServer(environmentOf(storage));
}

/** One of everything. Each call's subject is the state that it is left in. */
export async function fillSampleStore(server: TestServer) {
  const world = await createWorld(server.admin);
  const reviewer = await server.addPerson({ email: "reviewer@example.com", groups: ["finance", "재무"] });
  await ok(server.admin.delete(`/keys/${(await world.newKey({ kind: "admin", name: "revoked" })).id}`));
  const session = await world.openSession({ provenance: SAMPLE_PARTS });
  const submit = (subject: string) => session.submit("send_email", { ...MAIL, subject });

  const pending = await submit("pending");
  const approved = await world.approve(await submit("approved"), reviewer);
  const redeemed = await world.approve(await submit("redeemed"), reviewer);
  await ok(world.redeem(redeemed));
  await ok(world.decide(await submit("denied"), "deny", { comment: SAMPLE_COMMENT }, reviewer));
  await ok(world.app.delete(`/calls/${(await submit("cancelled")).id}`));
  await ok(world.decide(await submit("remembered"), "approve", { remember: true }, reviewer));
  await session.submit("send_email", { to: ["someone@example.org"], subject: "refused" });
  const { id } = await submit("expired");

  const { prisma, pool } = server.runtime.db;
  await prisma.call.update({ where: { id }, data: { expiresAt: new Date() } });
  await expireCalls(server.runtime);
  // What is open stays open, on whichever day a backup of this is restored.
  for (const table of ["sessions", "grants", "calls"]) {
    await pool.query(`UPDATE ${table} SET expires_at = '2999-01-01Z' WHERE id <> $1`, [id]);
  }
  await sealEvents(server.runtime);
  return { world, reviewer, session, pending, approved: await world.read(approved), redeemed };
}
