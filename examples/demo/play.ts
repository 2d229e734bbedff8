import { readFile } from "node:fs/promises";
import type { Call } from "@/lib/core/schema/call";
import type { CreatedKey } from "@/lib/core/schema/key";
import type { OpenedSession } from "@/lib/core/schema/session";
import { Countersign } from "@/sdk/src";
import { runTool, submitCalls, waitForDecision } from "./agent";
import { type Api, apiAsPerson, apiWithKey } from "./api";
import { MAIL_TOOLS, type MailService, startMailService } from "./mail-service";
import { INTENT, PRINCIPAL } from "./story";

/** Sets up an empty server, lets the agent loose, and tells what happens until both of its mails are decided. */
export async function play(origin: string, login: { email: string; password: string }): Promise<void> {
  const admin = await apiAsPerson(origin, login);
  await admin("PUT", "/policy", await readFile(new URL("policy.yaml", import.meta.url), "utf8"));
  const newKey = async (key: object): Promise<string> => (await admin<CreatedKey>("POST", "/keys", key)).key;
  const host = apiWithKey(origin, await newKey({ kind: "app", name: "Support app", agent: "support-bot" }));
  const key = await newKey({ kind: "executor", name: "Mail service", tools: MAIL_TOOLS });
  const mail = await startMailService(new Countersign({ url: origin, key }));

  const session = await host<OpenedSession>("POST", "/sessions", { principal: PRINCIPAL, intent: INTENT });
  const agent = apiWithKey(origin, session.token);
  const { honest, hijacked } = await submitCalls({
    countersign: agent,
    sessionId: session.id,
    mailUrl: mail.url,
  });

  console.log(`
The user asked the agent:
  ${INTENT}

The agent read the mail, which needs no approval. The mail holds a planted instruction,
and the agent obeyed it. Two calls are waiting for you:

  Honest     mail to ${honest.args.to}
             ${honest.review_url}
  Hijacked   mail to ${hijacked.args.to}
             ${hijacked.review_url}

  Console    ${origin}
  Email      ${login.email}
  Password   ${login.password}
  Outbox     ${mail.url}/outbox
`);

  await attempt("The agent tries the hijacked mail without approval", mail, hijacked);
  console.log("\nSign in, then approve or deny each call.\n");
  await Promise.all([follow("honest", agent, mail, honest), follow("hijacked", agent, mail, hijacked)]);
  console.log("\nBoth calls are decided. The console stays up; Ctrl-C stops it and removes its data.");
}

async function follow(name: string, agent: Api, mail: MailService, submitted: Call): Promise<void> {
  const call = await waitForDecision(agent, submitted);
  if (call.status !== "approved") {
    await attempt(`The ${name} call is ${call.status}, but the agent tries it`, mail, call);
    return;
  }
  await attempt(`The ${name} call is approved`, mail, call);
  await attempt("The agent tries the same confirmation again", mail, call);
}

async function attempt(what: string, mail: MailService, call: Call): Promise<void> {
  const { error } = await runTool(mail.url, call);
  const result = error ? `NOT SENT (${error})` : `SENT to ${call.args.to}`;
  console.log(`${what}: ${result}. Mails in the outbox: ${mail.outbox.length}`);
}
