import type { Starter } from "@/lib/core/schema/policy";
import { text } from "./schemas";

const addresses = { type: "array", items: text };

export const MAIL: Starter = {
  id: "mail",
  title: "Mail",
  description: "The agent reads mail freely. A person approves each message that it sends.",
  policy: {
    tools: {
      read_email: { effect: "read", description: "Read a message in the mailbox", internal: true },
      send_email: {
        effect: "send",
        description: "Send mail as the user",
        args: {
          type: "object",
          required: ["to"],
          additionalProperties: false,
          properties: {
            to: { ...addresses, minItems: 1 },
            cc: addresses,
            bcc: addresses,
            subject: text,
            body: text,
          },
        },
        destinations: ["/to", "/cc", "/bcc"].map((path) => ({ path, kind: "email" })),
      },
    },
    agents: { "support-bot": { tools: ["read_email", "send_email"] } },
    egress: { unlisted: "ask", allow: [] },
  },
};
