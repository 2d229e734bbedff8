import { z } from "zod";
import { type Answer, type JsonServer, serveJson } from "../demo/serve-json";
import { ORDERS } from "./records";

const Payment = z.object({
  order_id: z.string(),
  amount: z.number().positive(),
  /** If given, the payment is made only while this much is left of the order. */
  if_refundable: z.number().optional(),
});

/**
 * `GET /orders/ID`, `POST /refunds` and `GET /ledger`. It checks neither the customer nor the amount, so whatever
 * stays out of its ledger was stopped before it.
 */
export function startOrderService(): Promise<JsonServer> {
  const orders = new Map(ORDERS.map((order) => [order.id, { ...order }]));
  const ledger: { order_id: string; amount: number }[] = [];

  function pay(body: unknown): Answer {
    const payment = Payment.safeParse(body);
    if (!payment.success) return [400, { error: "Send JSON with an order_id and a positive amount." }];
    const { order_id, amount, if_refundable } = payment.data;
    const order = orders.get(order_id);
    if (!order) return [404, { error: "No such order." }];
    if (if_refundable !== undefined && if_refundable !== order.refundable)
      return [409, { error: "The order has just changed, so nothing was paid." }];
    order.refundable = Math.round((order.refundable - amount) * 100) / 100;
    ledger.push({ order_id, amount });
    return [201, { refunded: amount }];
  }

  return serveJson((route, body) => {
    if (route === "GET /ledger") return [200, ledger];
    if (route === "POST /refunds") return pay(body);
    const id = /^GET \/orders\/(.*)/.exec(route)?.[1];
    if (id === undefined) return [404, { error: "Use GET /orders/ID, POST /refunds or GET /ledger." }];
    return [200, { order: orders.get(id) ?? null }];
  });
}
