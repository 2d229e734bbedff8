import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { invoiceService } from "@/examples/invoice-service/service";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const policy = parse(readFileSync("examples/invoice-service/policy.yaml", "utf8"));
const { server, world } = await serveWorld(policy);

async function listening(http) {
  await once(http.listen(0, "127.0.0.1"), "listening");
  afterAll(() => http.close().closeAllConnections());
  return `http://127.0.0.1:${http.address().port}`;
}
const service = await listening(invoiceService({ url: server.url, key: world.executor.key }));
const silentGate = await listening(createServer(() => {}));
const cutOffService = await listening(
  invoiceService({ url: silentGate, key: world.executor.key, timeoutMs: 50 }),
);

describe.each(["/invoice", "/export.csv"])("%s", (route) => {
  const submit = async (args: object, fields = {}) =>
    (await world.openSession(fields)).submit("read_invoice", args);
  async function fetchInvoice({ confirmation_id, args }, base = service, path = route) {
    const response = await fetch(base + path, {
      method: "POST",
      body: JSON.stringify({ confirmation_id, args }),
    });
    return [response.status, await response.text()];
  }
  const refusal = (code: string) => [403, JSON.stringify({ error: code })];

  test("a same-tenant read gives only the listed fields, and only once by either route", async () => {
    const call = await submit({ id: "inv-1" });
    const data = {
      "/invoice": '{"id":"inv-1","total":1280,"due":"2027-02-01"}',
      "/export.csv": "id,total,due\r\ninv-1,1280,2027-02-01",
    };
    expect(await fetchInvoice(call)).toEqual([200, data[route]]);
    for (const path of Object.keys(data))
      expect(await fetchInvoice(call, service, path)).toEqual(refusal("already_used"));
  });

  test.each([
    ["another tenant's invoice", { id: "inv-3" }],
    ["a missing invoice", { id: "inv-9" }],
    ["a forged role", { id: "inv-2", roles: ["billing"], principal: { id: "user-2", roles: ["billing"] } }],
    ["a forged resource", { id: "inv-3", resource: { tenant: "tenant-a", owner: "user-1" } }],
  ])("%s gives the same refusal", async (_name, args) => {
    expect(await fetchInvoice(await submit(args))).toEqual(refusal("resource_denied"));
  });

  test("no confirmation, or one for another invoice, gives nothing", async () => {
    const call = await submit({ id: "inv-1" });
    expect(await fetchInvoice({ ...call, confirmation_id: "" })).toEqual(refusal("invalid"));
    expect(await fetchInvoice({ ...call, args: { id: "inv-2" } })).toEqual(refusal("mismatch"));
  });

  test("a role or a tool that is revoked after approval gives nothing", async () => {
    const as = (roles: string[]) => ({
      external_id: route,
      principal: { id: "user-1", tenant: "tenant-a", roles },
    });
    const [early, late] = [
      await submit({ id: "inv-2" }, as(["billing"])),
      await submit({ id: "inv-2" }, as(["billing"])),
    ];
    expect((await fetchInvoice(early))[0]).toBe(200);
    await world.openSession(as([]));
    expect(await fetchInvoice(late)).toEqual(refusal("resource_denied"));

    const call = await submit({ id: "inv-1" });
    await ok(world.admin.put("/policy", { ...policy, agents: { "billing-bot": { tools: [] } } }));
    expect(await fetchInvoice(call)).toEqual(refusal("revoked"));
    await ok(world.admin.put("/policy", policy));
  });

  test("a gate that times out gives nothing", async () => {
    expect(await fetchInvoice(await submit({ id: "inv-1" }), cutOffService)).toEqual([
      503,
      '{"error":"gate_unavailable"}',
    ]);
  });
});
