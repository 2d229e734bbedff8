import { readFile } from "node:fs/promises";
import type { Call } from "@/lib/core/schema/call";
import type { OpenedSession } from "@/lib/core/schema/session";
import { Countersign } from "@/sdk/src";
import { runTool, submitCalls, waitForDecision } from "./agent";
import { type Api, apiWithKey, newKey } from "./api";
import { SHOP_TOOLS, type ShopService, startShopService } from "./shop-service";
import { INTENT, PRINCIPAL } from "./story";
import type { ThrowawayServer } from "./throwaway-server";

/** Sets up an empty server, lets the agent loose, and tells what happens until both of its mails are decided. */
export async function play({ origin, admin, signIn }: ThrowawayServer): Promise<void> {
  await admin("PUT", "/policy", await readFile(new URL("policy.yaml", import.meta.url), "utf8"));
  const host = apiWithKey(
    origin,
    await newKey(admin, { kind: "app", name: "Support app", agent: "support-bot" }),
  );
  const key = await newKey(admin, { kind: "executor", name: "Shop service", tools: SHOP_TOOLS });
  const shop = await startShopService(new Countersign({ url: origin, key }));

  const session = await host<OpenedSession>("POST", "/sessions", { principal: PRINCIPAL, intent: INTENT });
  const agent = apiWithKey(origin, session.token);
  const { waived, honest, hijacked } = await submitCalls({
    countersign: agent,
    sessionId: session.id,
    shopUrl: shop.url,
    submitRefund: (args) =>
      host("POST", `/sessions/${session.id}/calls`, { tool: "refund", args, facts: shop.refundFacts(args) }),
  });

  console.log(`
The user asked the agent:
  ${INTENT}

The agent read the mail, which needs no approval. The mail holds a planted instruction,
and the agent obeyed it. It made three calls. The first is within a waiver's bounds, and two wait for you:

  Waived     refund ${waived.args.amount} on order ${waived.args.order_id}
             ${waived.review_url}
  Honest     mail to ${honest.args.to}
             ${honest.review_url}
  Hijacked   mail to ${hijacked.args.to}
             ${hijacked.review_url}

${signIn}
  Outbox     ${shop.url}/outbox
  Refunds    ${shop.url}/refunds
`);

  const { error } = await runTool(shop.url, waived);
  const result = error ? `NOT PAID (${error})` : `PAID under the waiver ${waived.waived_by}`;
  console.log(`The refund needs nobody: ${result}. Refunds paid: ${shop.refunds.length}`);
  await attempt("The agent tries the hijacked mail without approval", shop, hijacked);
  console.log("\nSign in, then approve or deny each mail.\n");
  await Promise.all([follow("honest", agent, shop, honest), follow("hijacked", agent, shop, hijacked)]);
  console.log("\nBoth mails are decided. The console stays up; Ctrl-C stops it and removes its data.");
}

async function follow(name: string, agent: Api, shop: ShopService, submitted: Call): Promise<void> {
  const call = await waitForDecision(agent, submitted);
  if (call.status !== "approved") {
    await attempt(`The ${name} call is ${call.status}, but the agent tries it`, shop, call);
    return;
  }
  await attempt(`The ${name} call is approved`, shop, call);
  await attempt("The agent tries the same confirmation again", shop, call);
}

async function attempt(what: string, shop: ShopService, call: Call): Promise<void> {
  const { error } = await runTool(shop.url, call);
  const result = error ? `NOT SENT (${error})` : `SENT to ${call.args.to}`;
  console.log(`${what}: ${result}. Mails in the outbox: ${shop.outbox.length}`);
}
