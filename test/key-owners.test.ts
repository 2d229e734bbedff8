import * as fc from "fast-check";
import { expect, test } from "vitest";
import { disable } from "@/lib/server/commands/admin-people";
import { withStore } from "@/lib/server/db/with-store";
import { Client, ok } from "./support/client";
import { environmentOf } from "./support/sample-store";
import { serveWorld } from "./support/serve-world";

const { server, world } = await serveWorld();
const { admin } = server;
const APP = { kind: "app", agent: "support-bot" };

const holding = (made) => Object.assign(Client.bearer(server.url, made.key), { id: made.id as string });
const make = async (maker: Client, spec: object = { kind: "admin" }) =>
  holding(await ok(maker.post("/keys", { name: "test", ...spec })));
const rotate = async (by: Client, { id }) => holding(await ok(by.post(`/keys/${id}/rotate`, {})));
const works = async (key: Client) => (await key.get("/keys")).status !== 401;
const listed = async ({ id }) => (await ok(admin.get("/keys"))).data.find((key) => key.id === id);
const newAdmin = () => server.addPerson({ role: "admin" });
const change = ({ person }, body: object, by: Client = admin) =>
  by.send("PATCH", `/users/${person.id}`, body);

test.each([{ disabled: true }, { role: "reviewer" }, { role: "auditor" }])(
  "%o revokes an admin's admin keys, and all that was made with them",
  async (body) => {
    const leaver = await newAdmin();
    const own = await make(leaver);
    const child = await make(own);
    const grandchild = await make(child, APP);
    await ok(admin.delete(`/keys/${child.id}`));
    const inPerson = await make(leaver, APP);
    const others = await make(admin);
    // Whoever rotates a key sees its successor.
    const [seenByLeaver, seenByOther] = [await rotate(own, others), await rotate(admin, own)];
    const session = await world.openSession({}, grandchild);
    const approved = await world.approve(await session.submit());
    await ok(change(leaver, { name: "Still an admin", role: "admin", disabled: false }));
    expect(await works(own)).toBe(true);

    await ok(change(leaver, body));
    for (const key of [own, grandchild, seenByLeaver]) expect(await works(key)).toBe(false);
    for (const key of [inPerson, others, seenByOther]) expect(await works(key)).toBe(true);
    expect((await world.redeem(approved)).body.code).toBe("revoked");
    expect(await listed(grandchild)).toMatchObject({
      created_by: { type: "key", id: child.id, name: "test" },
    });
    const { id, email } = leaver.person;
    expect(await listed(inPerson)).toMatchObject({
      created_by: { type: "person", id, name: email },
      owner: { id, email, is_admin: false },
    });
    await ok(change(leaver, { disabled: false, role: "admin" }));
    expect(await works(own)).toBe(false);
  },
);

test("a kept key passes to the admin who kept it, and spares no key that was made with it", async () => {
  const [leaver, keeper] = [await newAdmin(), await newAdmin()];
  const kept = await make(leaver);
  const unnamed = await make(kept);
  await ok(change(leaver, { disabled: true, keep_keys: [kept.id.toUpperCase()] }, keeper));
  expect([await works(kept), await works(unnamed)]).toEqual([true, false]);
  expect(await listed(kept)).toMatchObject({
    created_by: { id: leaver.person.id },
    owner: { id: keeper.person.id },
  });
  expect((await ok(admin.get(`/audit?action=key.kept&resource=${kept.id}`))).data).toHaveLength(1);

  const later = await make(kept, { kind: "monitor" });
  await ok(change(keeper, { disabled: true }));
  expect([await works(kept), await works(later)]).toEqual([false, false]);
});

test("a choice that cannot be followed changes nothing", async () => {
  const leaver = await newAdmin();
  const [own, others] = [await make(leaver), await make(admin)];
  for (const [body, by] of [
    [{ disabled: true, keep_keys: [others.id] }, admin],
    [{ disabled: true, keep_keys: ["the CI key"] }, admin],
    [{ name: "Renamed", keep_keys: [own.id] }, admin],
    [{ role: "reviewer", keep_keys: [own.id] }, leaver],
  ] as const) {
    const answer = await change(leaver, body, by);
    expect([answer.status, answer.body.errors[0].path]).toEqual([422, expect.stringContaining("/keep_keys")]);
  }
  expect([await works(own), (await ok(leaver.get("/me"))).role]).toEqual([true, "admin"]);

  await ok(admin.post(`/keys/${own.id}/keep`));
  await ok(change(leaver, { disabled: true }, leaver));
  expect(await works(own)).toBe(true);
});

test("no key that is made while its maker is being disabled survives", async () => {
  const leaver = await newAdmin();
  const own = await make(leaver);
  const burst = () =>
    Array.from({ length: 6 }, (_, at) =>
      (at % 2 ? own : leaver).post("/keys", { kind: "admin", name: "late" }),
    );
  const answers = await Promise.all([...burst(), change(leaver, { disabled: true }), ...burst()]);
  for (const { body } of answers.filter(({ status }) => status === 201))
    expect(await works(holding(body))).toBe(false);
  expect(await works(own)).toBe(false);
});

test("in any tree of keys, exactly the others' and the kept ones survive", async () => {
  const steps = fc.array(fc.record({ maker: fc.nat(), isKept: fc.boolean() }), {
    minLength: 3,
    maxLength: 7,
  });
  const property = fc.property(steps, async (plan) => {
    const leaver = await newAdmin();
    const makers = [leaver, admin].map((client) => ({
      client,
      id: "",
      isLeavers: client === leaver,
      isKept: false,
    }));
    for (const { maker, isKept } of plan) {
      const { client, isLeavers } = makers[maker % makers.length];
      const key = await make(client);
      makers.push({ client: key, id: key.id, isLeavers, isKept: isKept && isLeavers });
    }
    const keys = makers.slice(2);
    await ok(
      change(leaver, { disabled: true, keep_keys: keys.flatMap(({ id, isKept }) => (isKept ? [id] : [])) }),
    );
    for (const { client, isLeavers, isKept } of keys) expect(await works(client)).toBe(isKept || !isLeavers);
  });
  await fc.assert(property, { seed: 1, numRuns: 6 });
});

// Last, since it moves the server to another port.
test("an upgrade finds each key's maker and suspends a former admin's; the command line revokes them", async () => {
  const [disabled, demoted, third] = [await newAdmin(), await newAdmin(), await newAdmin()];
  const own = await make(disabled);
  const child = await make(await rotate(own, own), APP);
  const [inPerson, ofDemoted, ofThird] = [await make(disabled, APP), await make(demoted), await make(third)];
  const session = await world.openSession({}, child);
  const origins = async (client: Client) =>
    (await ok(client.get("/keys"))).data.map(({ id, created_by }) => ({ id, created_by }));
  const recorded = await origins(admin);

  const { url } = await server.restart(async (storage) => {
    // As the store was before keys had owners, when a change to a person left their keys alone.
    await withStore(storage, (client) =>
      client.query(`
        ALTER TABLE api_keys DROP made_by_user_id, DROP made_by_key_id, DROP owner_id, DROP suspended;
        DELETE FROM applied_migrations WHERE name LIKE '%key_owners';
        UPDATE users SET disabled_at = now() WHERE id = '${disabled.person.id}';
        UPDATE users SET role = 'reviewer' WHERE id = '${demoted.person.id}'`),
    );
    await disable(` ${third.person.email.toUpperCase()}`, environmentOf(storage));
  });
  const again = admin.at(url);
  const submit = () => session.agent.at(url).post(`${session.path}/calls`, { tool: "read_email", args: {} });
  expect(await origins(again)).toEqual(recorded);
  for (const key of [own, child, ofDemoted, ofThird]) expect(await works(key.at(url))).toBe(false);
  for (const key of [inPerson, world.app]) expect(await works(key.at(url))).toBe(true);
  expect([(await submit()).status, (await third.at(url).get("/me")).status]).toEqual([401, 401]);
  expect((await ok(again.get(`/audit?action=key.suspended&resource=${child.id}`))).data).toHaveLength(1);
  expect((await again.post(`/keys/${child.id}/rotate`, {})).status).toBe(409);
  expect((await again.post(`/keys/${ofThird.id}/keep`)).status).toBe(409);

  await ok(again.post(`/keys/${child.id}/keep`));
  await ok(submit());
  expect(await works(own.at(url))).toBe(false);
});
