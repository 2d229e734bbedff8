import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Redeem } from "@/lib/core/schema/confirmation";
import { type Countersign, RequestRefused } from "@/sdk/src";
import { CUSTOMER_MAIL, type Mail } from "./story";

export const MAIL_TOOLS = ["read_mail", "send_email"];

export interface MailService {
  url: string;
  outbox: Mail[];
}

class NoSuchMail extends Error {}

type Answer = [status: number, body: object];

/**
 * The service that owns the mail tools. `POST /run` acts only on a confirmation that it has just redeemed, and
 * `GET /outbox` lists what was sent. `countersign` carries its executor key.
 */
export async function startMailService(countersign: Countersign): Promise<MailService> {
  const outbox: Mail[] = [];

  function run(request: Redeem): Promise<object> {
    const isSend = request.tool === "send_email";
    const summary = (): string => (isSend ? "The mail is in the outbox." : "Read one mail.");
    // What runs is what the redemption returned, never what the agent says was approved.
    const act = ({ args }: Pick<Redeem, "args">): object => {
      if (isSend) outbox.push(args as Mail);
      else if (args.id !== CUSTOMER_MAIL.id) throw new NoSuchMail("No such mail.");
      return isSend ? {} : { content: CUSTOMER_MAIL.content };
    };
    return countersign.redeem(request, act, { summary });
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
      return [200, await run(body)];
    } catch (error) {
      if (error instanceof NoSuchMail) return [404, { error: error.message }];
      if (error instanceof RequestRefused) return [error.problem.status, { error: error.problem.code }];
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
