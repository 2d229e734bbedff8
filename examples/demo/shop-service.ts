import { Redeem } from "@/lib/core/schema/confirmation";
import { type Countersign, RequestRefused } from "@/sdk/src";
import { type Answer, serveJson } from "./serve-json";
import { CUSTOMER_MAIL, type Mail, ORDER, type Refund } from "./story";

export const SHOP_TOOLS = ["read_mail", "refund", "send_email"];

export interface ShopService {
  url: string;
  outbox: Mail[];
  refunds: Refund[];
  /** The current state of the order that a refund names. */
  refundFacts(args: Refund): object;
}

class NoSuchMail extends Error {}

const SUMMARIES: Record<string, string> = {
  read_mail: "Read one mail.",
  refund: "The refund is paid.",
  send_email: "The mail is in the outbox.",
};

/**
 * The service that owns the tools. `POST /run` acts only on a confirmation that it has just redeemed, and
 * `GET /outbox` and `GET /refunds` list what it did. `countersign` carries its executor key.
 */
export async function startShopService(countersign: Countersign): Promise<ShopService> {
  const outbox: Mail[] = [];
  const refunds: Refund[] = [];

  function refundFacts({ order_id }: Refund): object {
    const refunded = refunds.reduce((sum, paid) => sum + (paid.order_id === order_id ? paid.amount : 0), 0);
    return { order: order_id === ORDER.id ? { ...ORDER, refunded } : null };
  }

  function run(request: Redeem): Promise<object> {
    const { tool } = request;
    // What runs is what the redemption returned, never what the agent says was approved.
    const act = ({ args }: Pick<Redeem, "args">): object => {
      if (tool === "send_email") outbox.push(args as Mail);
      else if (tool === "refund") refunds.push(args as Refund);
      else if (args.id === CUSTOMER_MAIL.id) return { content: CUSTOMER_MAIL.content };
      else throw new NoSuchMail("No such mail.");
      return {};
    };
    const facts = tool === "refund" ? refundFacts : undefined;
    return countersign.redeem(request, act, { facts, summary: () => SUMMARIES[tool] ?? "" });
  }

  const { url } = await serveJson(async (route, body): Promise<Answer> => {
    if (route === "GET /outbox") return [200, outbox];
    if (route === "GET /refunds") return [200, refunds];
    if (route !== "POST /run") return [404, { error: "Use GET /outbox, GET /refunds or POST /run." }];
    const request = Redeem.pick({ confirmation_id: true, tool: true, args: true }).safeParse(body);
    if (!request.success) return [400, { error: "Send JSON with confirmation_id, tool and args." }];
    try {
      return [200, await run(request.data)];
    } catch (error) {
      if (error instanceof NoSuchMail) return [404, { error: error.message }];
      if (error instanceof RequestRefused) return [error.problem.status, { error: error.problem.code }];
      return [503, { error: "Countersign did not answer." }];
    }
  });
  return { url, outbox, refunds, refundFacts };
}
