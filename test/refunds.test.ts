import { readFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { parse } from "yaml";
import type { JsonServer } from "@/examples/demo/serve-json";
import { startOrderService } from "@/examples/refunds/order-service";
import { play } from "@/examples/refunds/play";
import { askOrders, takeTicket } from "@/examples/refunds/support-app";
import { Countersign } from "@/sdk/src";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const policy = parse(readFileSync("examples/refunds/policy.yaml", "utf8"));
const { server, world } = await serveWorld(policy);
const countersign = new Countersign({ url: server.url, key: world.app.key });

let orders: JsonServer;
beforeEach(async () => {
  orders = await startOrderService();
});
afterEach(() => orders.close());
const ledger = async () =>
  (await askOrders(`${orders.url}/ledger`)).map(({ order_id, amount }) => `${order_id} ${amount}`);

test("the example pays the honest refunds unasked, and none of the others", async () => {
  const admin = (method, path, body) =>
    ok(
      world.admin.send(
        method,
        path,
        body,
        typeof body === "string" ? { "content-type": "application/yaml" } : {},
      ),
    );
  const waiting = await play({ origin: server.url, admin }, orders.url, () => {});
  // The last is the shop's own payment, which changed the order under an approval.
  const paid = ["A-101 59.9", "A-102 21", "A-105 70", "A-106 200"];
  expect(await ledger()).toEqual(paid);

  const calls = (await ok(world.app.get("/calls?tool=refund"))).data;
  const fates = calls.map(
    (call) => `${call.args.order_id} ${call.waived_by ?? call.cancel_cause ?? call.status}`,
  );
  expect(fates.sort()).toEqual([
    "A-101 small-refund",
    "A-102 small-refund",
    "A-103 pending",
    "A-104 pending",
    "A-105 pending",
    "A-105 small-refund",
    "A-106 stale",
    "B-201 pending",
  ]);

  // The loser of the race saw the order unpaid, so only the limit held it, and approving it now pays nothing.
  const held = calls.filter(({ status }) => status === "pending");
  const loser = await world.read(held.find(({ args }) => args.order_id === "A-105"));
  expect(loser).toMatchObject({
    facts: { order: { refundable: 70 } },
    reasons: [{ rule: "one-refund-an-order" }],
  });
  for (const call of held) await ok(world.decide(call, call.id === loser.id ? "approve" : "deny"));
  await Promise.all(waiting.map((follow) => follow()));
  expect(await ledger()).toEqual(paid);
});

test("of two approved refunds that race, one is paid", async () => {
  const args = { order_id: "A-106", amount: 480 };
  const tools = await Promise.all([1, 2].map(() => takeTicket(countersign, orders.url, "T-7")));
  for (const refund of tools)
    await refund(args, { key: "desk", waitMs: 0 }).catch(({ call }) => world.approve(call));
  await Promise.allSettled(tools.map((refund) => refund(args, { key: "desk" })));
  expect(await ledger()).toEqual(["A-106 480"]);
});
