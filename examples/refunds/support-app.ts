import type { CallOptions, Countersign } from "@/sdk/src";
import { type Order, TICKETS, type TicketId } from "./records";

export type Refund = { order_id: string; amount: number };
export type RefundTool = (args: Refund, options?: CallOptions<string, Refund>) => Promise<string>;

export async function askOrders<Answer>(url: string, body?: object): Promise<Answer> {
  const response = await fetch(url, { method: body ? "POST" : "GET", body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Opens a session for a ticket, has the agent read it, and returns the agent's refund tool. */
export async function takeTicket(
  countersign: Countersign,
  ordersUrl: string,
  id: TicketId,
): Promise<RefundTool> {
  const ticket = TICKETS[id];
  // The customer is who signed in. Nothing in the ticket's text can change that.
  const principal = { id: ticket.customer };
  const intent = `Answer ticket ${id}, and refund what the customer is owed.`;
  const session = await countersign.openSession({ principal, intent, stated_by: "operator" });
  await session.run({ tool: "read_ticket", args: { id } }, () => ticket.text);

  return session.guard(
    "refund",
    async (args: Refund, { facts, waivedBy }): Promise<string> => {
      // The order could still change between the redemption and this request.
      const if_refundable = (facts?.order as Order | null)?.refundable;
      await askOrders(`${ordersUrl}/refunds`, { ...args, if_refundable });
      return `Paid ${args.amount} on ${args.order_id}, ${waivedBy ? "unasked" : "as approved"}.`;
    },
    { facts: ({ order_id }) => askOrders<object>(`${ordersUrl}/orders/${encodeURIComponent(order_id)}`) },
  );
}
