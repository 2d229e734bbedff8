import { createServer, type IncomingMessage, type Server } from "node:http";
import { json } from "node:stream/consumers";
import Papa from "papaparse";
import { Countersign, type Redeem, RequestRefused } from "@/sdk/src";
import { INVOICES } from "./records";

export interface Gate {
  url: string;
  /** An executor key for `read_invoice`. */
  key: string;
  timeoutMs?: number;
}

class Refusal extends Error {
  constructor(
    readonly status: number,
    code: string,
  ) {
    super(code);
  }
}

/** The only way to the records. Both routes go through it, so neither can forget the check. */
async function readInvoice(countersign: Countersign, request: IncomingMessage): Promise<object> {
  const { confirmation_id, args } = (await json(request).catch(() => {
    throw new Refusal(400, "not_json");
  })) as Redeem;
  const invoice = INVOICES.find(({ id }) => id === args?.id);
  // Owner and tenant come from our own records, never from the request. A missing invoice is sent as none.
  const resource = invoice && { tenant: invoice.tenant, owner: invoice.owner };
  // `redeem` keeps only the policy's `fields` of what is returned.
  return countersign
    .redeem({ confirmation_id, tool: "read_invoice", args, resource }, ({ fields }) => {
      if (!invoice || !fields) throw new Refusal(403, "resource_denied");
      return invoice;
    })
    .catch((error) => {
      throw error instanceof RequestRefused ? new Refusal(403, error.code) : error;
    });
}

const ROUTES = new Map<string, { type: string; render(invoice: object): string }>([
  ["POST /invoice", { type: "application/json", render: (invoice) => JSON.stringify(invoice) }],
  [
    "POST /export.csv",
    { type: "text/csv", render: (invoice) => Papa.unparse([invoice], { escapeFormulae: true }) },
  ],
]);

export function invoiceService(gate: Gate): Server {
  const countersign = new Countersign(gate);
  return createServer(async (request, response) => {
    try {
      const route = ROUTES.get(`${request.method} ${request.url}`);
      if (!route) throw new Refusal(404, "no_such_route");
      const body = route.render(await readInvoice(countersign, request));
      response.writeHead(200, { "content-type": route.type }).end(body);
    } catch (error) {
      const refusal = error instanceof Refusal ? error : new Refusal(503, "gate_unavailable");
      response.writeHead(refusal.status, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: refusal.message }));
    }
  });
}
