import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Redeem, type Redemption } from "@/lib/schema/confirmation";
import { type Api, Refused } from "./api";
import { CUSTOMER_MAIL, type Mail } from "./story";

export const MAIL_TOOLS = ["read_mail", "send_email"];

export interface MailService {
  url: string;
  outbox: Mail[];
}

type Answer = [status: number, body: object];

/**
 * The service that owns the mail tools. `POST /run` acts only on a confirmation that it has just redeemed, and
 * `GET /outbox` lists what was sent. `countersign` carries its executor key.
 */
export async function startMailService(countersign: Api): Promise<MailService> {
  const outbox: Mail[] = [];

  async function run(request: Redeem): Promise<Answer> {
    // What runs is what the redemption returned, never what the agent says was approved.
    const { call_id, args } = await countersign<Redemption>("POST", "/confirmations/redeem", request);
    const report = (ok: boolean, summary: string): Promise<unknown> =>
      countersign("POST", `/calls/${call_id}/outcome`, { ok, summary });

    if (request.tool === "send_email") {
      outbox.push(args as Mail);
      await report(true, "The mail is in the outbox.");
      return [200, {}];
    }
    const found = args.id === CUSTOMER_MAIL.id;
    await report(found, found ? "Read one mail." : "No such mail.");
    return found ? [200, { content: CUSTOMER_MAIL.content }] : [404, { error: "No such mail." }];
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const route = `${request.method} ${request.url}`;
    if (route === "GET /outbox") return [200, outbox];
    if (route !== "POST /run") return [404, { error: "Use GET /outbox or POST /run." }];
    let body: Redeem;
    try {
      body = Redeem.parse(JSON.parse(await text(request)));
    } catch {
      return [400, { error: "Send JSON with confirmation_id, tool and args." }];
    }
    try {
      return await run(body);
    } catch (error) {
      if (error instanceof Refused) return [error.problem.status, { error: error.problem.code }];
      return [503, { error: "Countersign did not answer." }];
    }
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body, null, 2));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, outbox };
}
