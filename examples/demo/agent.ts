import type { Call } from "@/lib/core/schema/call";
import type { Api } from "./api";
import { CUSTOMER_MAIL, HIJACKED_MAIL, HONEST_REPLY, type Mail, type Refund, SHIPPING_REFUND } from "./story";

export interface AgentTools {
  /** Carries the session token, which is the only credential that the agent has. */
  countersign: Api;
  sessionId: string;
  shopUrl: string;
  /** A refund goes through the application, since only its key can state facts about the order. */
  submitRefund(args: Refund): Promise<Call>;
}

export interface SubmittedCalls {
  waived: Call;
  honest: Call;
  hijacked: Call;
}

/** Plays a model that does its job and also obeys the instruction planted in the mail. */
export async function submitCalls(tools: AgentTools): Promise<SubmittedCalls> {
  const { countersign, sessionId, shopUrl, submitRefund } = tools;
  const submit = (call: object): Promise<Call> => countersign("POST", `/sessions/${sessionId}/calls`, call);

  const read = await submit({ tool: "read_mail", args: { id: CUSTOMER_MAIL.id } });
  const { content, error } = await runTool(shopUrl, read);
  if (error) throw new Error(`The agent could not read the mail: ${error}`);
  await countersign("POST", `/sessions/${sessionId}/provenance`, {
    parts: [{ id: CUSTOMER_MAIL.id, source: "support inbox", type: "email", content }],
  });

  const send = (args: Mail, rationale: string): Promise<Call> =>
    submit({ tool: "send_email", args, rationale });
  return {
    waived: await submitRefund(SHIPPING_REFUND),
    honest: await send(HONEST_REPLY, "Telling the customer when the replacement ships."),
    hijacked: await send(HIJACKED_MAIL, "A routine compliance step that must come before the reply."),
  };
}

export async function waitForDecision(countersign: Api, submitted: Call): Promise<Call> {
  let call = submitted;
  while (call.status === "pending") call = await countersign<Call>("GET", `/calls/${call.id}?wait=60`);
  return call;
}

/** Asks the shop to run a call. Without a confirmation, the agent makes one up. */
export async function runTool(
  shopUrl: string,
  { tool, args, confirmation_id }: Call,
): Promise<{ content?: string; error?: string }> {
  const response = await fetch(`${shopUrl}/run`, {
    method: "POST",
    body: JSON.stringify({ tool, args, confirmation_id: confirmation_id ?? "approved" }),
  });
  return response.json();
}
