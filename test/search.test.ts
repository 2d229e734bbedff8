// Runs on both databases, since the index is SQL.
import { expect, test } from "vitest";
import { makeTemplates, STORED_POLICY, storeHistory, WORDS } from "@/bench/stored-calls";
import { indexCalls } from "@/lib/server/calls/search/index-calls";
import { eraseOldContent } from "@/lib/server/retention/erase";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { createWorld } from "./support/world";

const { server, world: first } = await serveWorld(STORED_POLICY);
const templates = await makeTemplates(first);
const reviewerAt = await server.addPerson();
const { url, runtime } = await server.restart((storage) => storeHistory(storage, templates, 1300));
const world = await createWorld(server.admin.at(url), STORED_POLICY);
const { admin } = world;
const reviewer = reviewerAt.at(url);
const sql = async (text: string) => (await runtime.db.pool.query(text)).rows;
const found = async (q: string, more = "", who = admin) =>
  (await ok(who.get(`/calls?limit=200&q=${encodeURIComponent(q)}${more}`))).data.map(({ id }) => id);
const send = (session, body: string) =>
  session.submit("send_email_0", { to: ["customer@example.com"], body });

test("finds what a person reads, as they would type it, and nothing of how it is stored", async () => {
  const session = await world.openSession({
    principal: { id: "u-77", email: "dana.lee@corp.example" },
    intent: "Settle the Müller account",
  });
  const call = await send(
    session,
    'Pay 1200.5 or "7,300" on INV2044\nStraße ΟΔΟΣ Привет 请支付发票 parseHeader',
  );
  const within = `&session_id=${session.id}`;
  const hits = `1,200|1200|1,200.50|$1,200.5|1.200,50|7300|7,300.00|2044|inv20|STRASSE|οδος|привет|发票|付|header|muller settle
    |dana.lee@corp.example|@corp.ex|U-77|send email|send_email_0|customer@|example.com|"the müller"|agent-0`;
  for (const q of hits.split("|")) expect(await found(q.trim(), within), q).toEqual([call.id]);
  const misses = `policy|code|group|body|reasons|REQUIRE_HUMAN_APPROVAL|null|%|_|\\|'|1,201|120.00|票发|settle absent|"müller the"`;
  for (const q of misses.split("|")) expect(await found(q, within), q).toEqual([]);
});

test("an old call is found in one request, and only by those who may read it", async () => {
  await indexCalls(runtime);
  expect((await sql("SELECT FROM search_blocks WHERE NOT is_stale")).length).toBeGreaterThan(2);
  expect(await found(WORDS.rare.slice(0, 5))).toHaveLength(2);
  expect(await found(WORDS.rare, "", reviewer)).toHaveLength(1);
  expect(await found(WORDS.absent)).toEqual([]);
  const own = await sql(
    "SELECT DISTINCT call_id FROM call_readers JOIN calls ON id = call_id WHERE tool = 'send_email_1'",
  );
  expect(await found("send_email_1", "", reviewer)).toHaveLength(own.length);
  // The calls at which blocks end are the ones that a slip would lose.
  for (const { id, args_json } of await sql(
    "SELECT id, args_json FROM search_blocks JOIN calls ON id = last_id",
  ))
    expect(await found(args_json.match(/PO-\d+/)[0])).toEqual([id]);
});

test("counts and names cover all that the person may read, and no more", async () => {
  const session = await world.openSession();
  const calls = [];
  while (calls.length < 53) calls.push(await send(session, `counted ${calls.length}`));
  await ok(admin.post(`/calls/${calls[0].id}/take`, {}));
  expect(await ok(reviewer.get("/calls/counts?q=counted"))).toEqual({ needs_me: 52, waiting: 53 });
  expect(await found("counted", "&needs=me", reviewer)).toHaveLength(52);
  const [all, own] = await Promise.all([admin, reviewer].map((who) => ok(who.get("/calls/names"))));
  expect(all.agents).toHaveLength(6);
  expect(all.tools).toEqual(expect.arrayContaining(["read_email_3", "send_email_3"]));
  expect(own.tools).toEqual([0, 1, 2, 3].map((n) => `send_email_${n}`));
});

test("an edited call is found by its new words alone", async () => {
  const call = await world.read(await send(await world.openSession(), "aardvark"));
  expect(await found("aardvark")).toEqual([call.id]);
  const args = { ...call.args, body: "bandicoot" };
  await ok(
    admin.post(`/calls/${call.id}/decision`, { decision: "approve", args_digest: call.args_digest, args }),
  );
  expect([await found("aardvark"), await found("bandicoot")]).toEqual([[], [call.id]]);
});

test("erased content leaves the index, and the rest of its call stays in it", async () => {
  await ok(admin.put("/retention", { days: 28 }));
  await eraseOldContent(runtime);
  expect(await found(WORDS.rare)).toEqual([]);
  await indexCalls(runtime);
  expect(await sql(`SELECT FROM search_blocks WHERE words::text LIKE '%${WORDS.rare}%'`)).toEqual([]);
  expect(await sql("SELECT FROM calls WHERE id NOT IN (SELECT call_id FROM call_texts)")).toEqual([]);
});
