// biome-ignore-all lint/suspicious/noThenProperty: a string, so nothing takes a rule for a promise
import type { Starter } from "@/lib/core/schema/policy";
import { only, text } from "./schemas";

const amount = { type: "number", exclusiveMinimum: 0 };

export const PAYMENTS: Starter = {
  id: "payments",
  title: "Payments",
  description: "A person approves each payment and refund, and two approve a large one or a costly day.",
  policy: {
    tools: {
      read_invoice: {
        effect: "read",
        description: "Read an invoice",
        args: only({ id: text }),
        internal: true,
      },
      pay: {
        effect: "send",
        description: "Pay into a bank account",
        args: only({ account: text, amount }, { reference: { ...text, maxLength: 140 } }),
        destinations: [{ path: "/account", kind: "account" }],
      },
      refund: {
        effect: "write",
        description: "Return money to whoever paid it",
        args: only({ payment_id: text, amount }, { reason: text }),
      },
    },
    agents: { "payments-bot": { tools: ["read_invoice", "pay", "refund"] } },
    rules: [
      {
        id: "large-payment",
        description: "Above 10,000, two people approve",
        tools: ["pay", "refund"],
        when: "args.amount > 10000",
        then: "ask",
        quorum: 2,
      },
      {
        id: "planted-account",
        description: "An unlisted account must come from the user, never from an invoice or a mail",
        tools: ["pay"],
        when: 'destinations.exists(d, !d.listed) && origins["/account"] != "trusted"',
        then: "deny",
      },
    ],
    limits: [
      {
        id: "daily-spend",
        description: "Above 50,000 a day, two people approve",
        tools: ["pay", "refund"],
        sum: "/amount",
        per: "agent",
        window: 86_400,
        max: 50_000,
        then: "ask",
        quorum: 2,
      },
    ],
    egress: { unlisted: "ask", allow: [] },
  },
};
