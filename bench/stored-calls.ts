import pg from "pg";
import { openDatabase } from "@/lib/server/db/open-database";
import { addEvents } from "@/lib/server/stats/roll-up";
import { ok } from "@/test/support/client";
import type { Storage } from "@/test/support/database";
import { POLICY, type World } from "@/test/support/world";
import { makeText } from "./texts";

const CALLS_A_SESSION = 20;
const AGENTS = 6;
const PRINCIPALS = 1000;
const VARIANTS = 4;
const tools = Object.fromEntries(
  Object.entries(POLICY.tools).flatMap(([name, tool]) =>
    Array.from({ length: VARIANTS }, (_, variant) => [`${name}_${variant}`, tool]),
  ),
);
const agents = Object.fromEntries(
  Array.from({ length: AGENTS }, (_, agent) => [`agent-${agent}`, { tools: Object.keys(tools) }]),
);

// biome-ignore lint/suspicious/noThenProperty: a field of the policy
const daily = { window: 86_400, max: 1e6, then: "deny" };
const limits = [
  { ...daily, id: "each", tools: ["read_email_1"] },
  { ...daily, id: "all", tools: ["read_email_2"], per: "all" },
];

export const STORED_POLICY = { ...POLICY, tools, agents, limits };
export const WORDS = { common: "invoice", rare: "zanzibar", absent: "quetzalcoatl" };
const body = `${WORDS.common} ${makeText("English prose", 300, 1)}`;
export const READ = ["read_email_0", { query: body }] as const;
export const LIMITED = ["read_email_1", READ[1]] as const;
export const LIMITED_FOR_ALL = ["read_email_2", READ[1]] as const;
export const SEND = ["send_email_0", { to: ["customer@example.com"], body }] as const;

export type Query = (sql: string, values?: unknown[]) => Promise<pg.QueryResult>;

/** Without the server's time-outs. The embedded database needs its server stopped. */
export async function withSql(storage: Storage, work: (query: Query) => Promise<unknown>): Promise<void> {
  if (storage.databaseUrl) {
    const client = new pg.Client({
      connectionString: storage.databaseUrl,
      options: "-c work_mem=256MB -c jit=off",
    });
    await client.connect();
    await work((sql, values) => client.query(sql, values)).finally(() => client.end());
  } else {
    const db = await openDatabase(storage);
    await work((sql, values) => db.pool.query(sql, values)).finally(() => db.close());
  }
}

export interface Templates {
  session: string;
  /** One call's id for each place in a cycle of 1,000 calls. */
  mix: string[];
  /** An allowed call that nobody has redeemed. */
  open: string;
}

/** Takes one call to each of its ends through the API. */
export async function makeTemplates(world: World): Promise<Templates> {
  const session = await world.openSession({ provenance: [{ id: "mail", content: body }] });
  const submit = async ([tool, args]: readonly [string, object]): ReturnType<World["read"]> =>
    world.read(await session.submit(tool, args));
  const [read, sent, refused, withdrawn, open] = await Promise.all(
    [READ, SEND, SEND, SEND, READ].map(submit),
  );
  const denied = await submit([SEND[0], { to: ["someone@elsewhere.example"], body }]);
  await ok(world.redeem(read));
  await ok(world.redeem(await world.approve(sent)));
  await ok(world.decide(refused, "deny"));
  await ok(world.app.delete(`/calls/${withdrawn.id}`));
  const shares = [
    [read, 940],
    [sent, 35],
    [denied, 19],
    [refused, 5],
    [withdrawn, 1],
  ];
  const mix = shares.flatMap(([call, share]) => Array(share).fill(call.id));
  return { session: session.id, mix: mix.map((_, place) => mix[(place * 387) % mix.length]), open: open.id };
}

/** Inserts copies of the rows `t`, with some columns replaced by expressions. */
async function copy(
  query: Query,
  table: string,
  changed: Record<string, string>,
  from: string,
): Promise<void> {
  const { fields } = await query(`SELECT * FROM ${table} LIMIT 0`);
  const names = fields.map(({ name }) => name).filter((name) => changed[name] !== "DEFAULT");
  const values = names.map((name) => changed[name] ?? `t.${name}`);
  await query(`INSERT INTO ${table} (${names}) SELECT ${values} FROM ${from}`);
}

function idAt(time: string, kind: number, serial: string): string {
  return `(lpad(to_hex((date_part('epoch', ${time}) * 1000)::bigint), 12, '0') || '700${kind}8' || lpad(to_hex(${serial}), 15, '0'))::uuid`;
}

/**
 * Stores `count` calls over the last 30 days, with their sessions, parts, votes, events and figures.
 * The server must be stopped: its jobs write the seals and figures that this writes too.
 */
export function storeHistory(storage: Storage, templates: Templates, count: number): Promise<void> {
  return withSql(storage, (query) => writeHistory(query, templates, count));
}

async function writeHistory(query: Query, templates: Templates, count: number): Promise<void> {
  await query(
    `CREATE TEMP TABLE plan AS
     SELECT n, at, ${idAt("at", 0, "n")} AS id, ${idAt("opened", 1, `n / ${CALLS_A_SESSION}`)} AS session_id,
       ('{${templates.mix}}'::uuid[])[n % 1000 + 1] AS template, 'agent-' || n / ${CALLS_A_SESSION} % ${AGENTS} AS agent,
       '_' || n / 7 % ${VARIANTS} AS variant
     FROM generate_series(0, ${count - 1}) AS n, LATERAL (SELECT
       now() - interval '721 hours' + n * (interval '720 hours' / ${count}) AS at,
       now() - interval '721 hours' + (n - n % ${CALLS_A_SESSION}) * (interval '720 hours' / ${count}) AS opened) AS times`,
  );
  await query("ANALYZE");
  const firsts = `(SELECT * FROM plan WHERE n % ${CALLS_A_SESSION} = 0) p`;
  const owned = { root_id: "p.session_id", session_id: "p.session_id", agent: "p.agent", created_at: "p.at" };
  const past = { ...owned, expires_at: "p.at + interval '10 minutes'" };
  await copy(
    query,
    "sessions",
    { ...past, id: "p.session_id" },
    `${firsts}, sessions t WHERE t.id = '${templates.session}'`,
  );
  await copy(query, "parts", owned, `${firsts}, parts t WHERE t.root_id = '${templates.session}'`);
  await copy(
    query,
    "calls",
    {
      ...past,
      id: "p.id",
      principal_id: `'user-' || p.n / ${CALLS_A_SESSION} % ${PRINCIPALS}`,
      tool: "replace(t.tool, '_0', p.variant)",
      // A word of its own, so that the vocabulary grows with the history.
      args_json: `replace(t.args_json, '${WORDS.common}', '${WORDS.common} PO-' || 1000000 + p.n)`,
      decided_at: "p.at + (t.decided_at - t.created_at)",
      redeemed_at: "p.at + (t.redeemed_at - t.created_at)",
    },
    "plan p JOIN calls t ON t.id = p.template",
  );
  await copy(
    query,
    "call_readers",
    { call_id: "p.id", session_id: "p.session_id" },
    "plan p JOIN call_readers t ON t.call_id = p.template",
  );
  await copy(
    query,
    "votes",
    { call_id: "p.id", created_at: "p.at" },
    "plan p JOIN votes t ON t.call_id = p.template",
  );
  await copy(
    query,
    "audit_events",
    {
      id: "DEFAULT",
      at: "p.at",
      resource_id: "p.id",
      session_id: "p.session_id",
      details_json: `replace(replace(t.details_json, 'agent-0', p.agent), '_0"', p.variant || '"')`,
    },
    "plan p JOIN audit_events t ON t.resource_type = 'call' AND t.resource_id = p.template::text",
  );
  await query(`UPDATE calls SET args_json = replace(args_json, '${WORDS.common}', '${WORDS.rare}')
    WHERE id IN ((SELECT id FROM calls WHERE decision = 'ALLOW' ORDER BY id LIMIT 1),
      (SELECT id FROM calls WHERE decision = 'REQUIRE_HUMAN_APPROVAL' ORDER BY id LIMIT 1))`);

  // The figures come from the job's own query. Sealing is only moved past these events.
  await query("TRUNCATE stat_hours, stat_totals, stat_watermark");
  const rollUp = addEvents(0n, BigInt((await query("SELECT max(id) FROM audit_events")).rows[0].max));
  await query(rollUp.text, rollUp.values);
  await query(`
    INSERT INTO audit_seals SELECT (SELECT count(*) + 1 FROM audit_seals), max(id), now(), 0, '', '' FROM audit_events;
    DROP TABLE plan`);
  await query("VACUUM ANALYZE");
}

function copyOpenCall(
  query: Query,
  { open }: Templates,
  count: number,
  changed: Record<string, string>,
): Promise<void> {
  return copy(query, "calls", changed, `generate_series(1, ${count}) n, calls t WHERE t.id = '${open}'`);
}

/** Stores allowed calls that nobody redeems, which expire after `lifetime`. */
export async function storeOpenCalls(
  query: Query,
  templates: Templates,
  count: number,
  lifetime: string,
): Promise<void> {
  const changed = {
    id: idAt("now()", 2, "n"),
    status: "'approved'",
    cancel_cause: "NULL",
    expires_at: `now() + interval '${lifetime}'`,
  };
  await copyOpenCall(query, templates, count, changed);
}

/** Stores redeemed copies of an allowed call, spread over the last 23 hours. */
export async function storeSpentCalls(query: Query, template: string, count: number): Promise<void> {
  const at = `(now() - n * (interval '23 hours' / ${count}))`;
  const id = idAt(at, 5, "(hashtext(t.tool) & 65535)::bigint * 1000000 + n");
  const changed = {
    id,
    status: "'redeemed'",
    created_at: at,
    decided_at: at,
    redeemed_at: at,
    expires_at: at,
  };
  await copy(
    query,
    "calls",
    changed,
    `generate_series(${count}, 1, -1) n, calls t WHERE t.id = '${template}'`,
  );
  await query("VACUUM ANALYZE calls");
}

/** Stores what an agent leaves that keeps on calling a tool past its limit. */
export async function storeRefusedCalls(query: Query, templates: Templates, count: number): Promise<void> {
  const changed = {
    id: idAt("now()", 4, "n"),
    tool: `(ARRAY['${LIMITED[0]}', '${LIMITED_FOR_ALL[0]}'])[n % 2 + 1]`,
    decision: "'DENY_POLICY'",
    status: "'denied'",
  };
  await copyOpenCall(query, templates, count, changed);
}

/** Stores live sessions, each with a token of the template's key. */
export async function storeLiveSessions(
  query: Query,
  { session }: Pick<Templates, "session">,
  count: number,
): Promise<void> {
  const id = idAt("t.created_at", 3, "n");
  const each = `generate_series(1, ${count}) n, sessions t WHERE t.id = '${session}'`;
  await copy(query, "sessions", { id, root_id: id }, each);
  await query(
    `INSERT INTO session_tokens (hash, key_id, session_id) SELECT md5(${id}::text), t.key_id, ${id} FROM ${each}`,
  );
}
