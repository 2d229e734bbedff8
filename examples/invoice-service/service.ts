import { createServer, type IncomingMessage, type Server } from "node:http";
import { json } from "node:stream/consumers";
import Papa from "papaparse";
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
async function readInvoice(gate: Gate, request: IncomingMessage): Promise<Record<string, unknown>> {
  const { confirmation_id, args } = (await json(request).catch(() => {
    throw new Refusal(400, "not_json");
  })) as { confirmation_id?: string; args?: { id?: string } };
  const invoice = INVOICES.find(({ id }) => id === args?.id);
  // Owner and tenant come from our own records, never from the request. A missing invoice is sent as none.
  const resource = invoice && { tenant: invoice.tenant, owner: invoice.owner };
  const response = await fetch(`${gate.url}/api/v1/confirmations/redeem`, {
    method: "POST",
    headers: { authorization: `Bearer ${gate.key}` },
    body: JSON.stringify({ confirmation_id, tool: "read_invoice", args, resource }),
    signal: AbortSignal.timeout(gate.timeoutMs ?? 5000),
  });
  const answer: { code?: string; fields?: string[] } = await response.json();
  if (!response.ok || !invoice) throw new Refusal(403, answer.code ?? "resource_denied");
  return Object.fromEntries(Object.entries(invoice).filter(([field]) => answer.fields?.includes(field)));
}

const ROUTES = new Map<string, { type: string; render(invoice: Record<string, unknown>): string }>([
  ["POST /invoice", { type: "application/json", render: (invoice) => JSON.stringify(invoice) }],
  [
    "POST /export.csv",
    { type: "text/csv", render: (invoice) => Papa.unparse([invoice], { escapeFormulae: true }) },
  ],
]);

export function invoiceService(gate: Gate): Server {
  return createServer(async (request, response) => {
    try {
      const route = ROUTES.get(`${request.method} ${request.url}`);
      if (!route) throw new Refusal(404, "no_such_route");
      const body = route.render(await readInvoice(gate, request));
      response.writeHead(200, { "content-type": route.type }).end(body);
    } catch (error) {
      const refusal = error instanceof Refusal ? error : new Refusal(503, "gate_unavailable");
      response.writeHead(refusal.status, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: refusal.message }));
    }
  });
}
