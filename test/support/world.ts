import { Client, ok } from "./client";

export const POLICY = {
  tools: {
    read_email: { effect: "read" },
    send_email: {
      effect: "send",
      args: {
        type: "object",
        required: ["to"],
        properties: { to: { type: "array", items: { type: "string" } } },
      },
      destinations: [{ path: "/to", kind: "email" }],
    },
    write_note: { effect: "write" },
  },
  agents: { "support-bot": { tools: ["read_email", "send_email", "write_note"] } },
  egress: { allow: [{ kind: "email", match: "*@example.com" }] },
};

export const MAIL = { to: ["customer@example.com"], subject: "Your order", body: "It ships tomorrow." };

type CallLike = {
  id: string;
  tool: string;
  args: unknown;
  args_digest: string;
  confirmation_id?: string | null;
};

/** Saves a policy, makes the keys, and returns shorthands for each party's moves. */
export async function createWorld(admin: Client, policy: { tools: object; agents: object } = POLICY) {
  await ok(admin.put("/policy", policy));
  const newKey = async (spec: object) => {
    const { id, key } = await ok(admin.post("/keys", { name: "test", ...spec }));
    return Object.assign(Client.bearer(admin.url, key), { id: id as string, key: key as string });
  };
  const app = await newKey({ kind: "app", agent: Object.keys(policy.agents)[0] });
  const executor = await newKey({ kind: "executor", tools: Object.keys(policy.tools) });

  const openSession = async (fields: object = {}, host: Client = app) => {
    const defaults = {
      principal: { id: "user-1", tenant: "tenant-a" },
      intent: "Answer the customer's mail.",
    };
    const session = await ok(host.post("/sessions", { ...defaults, ...fields }));
    const agent = Client.bearer(admin.url, session.token);
    const path = `/sessions/${session.id}`;
    /** Submits as the agent, and returns the call. */
    const submit = (tool = "send_email", args: unknown = MAIL, more: object = {}) =>
      ok(agent.post(`${path}/calls`, { tool, args, ...more }));
    return {
      id: session.id as string,
      token: session.token as string,
      tools: session.tools,
      path,
      agent,
      submit,
    };
  };
  const decide = (call: CallLike, decision: string, more: object = {}, person: Client = admin) =>
    person.post(`/calls/${call.id}/decision`, { decision, args_digest: call.args_digest, ...more });
  /** The call as the host sees it, with trace and confirmation. */
  const read = (call: { id: string }) => ok(app.get(`/calls/${call.id}`));
  /** Approves, and returns the call with its confirmation. */
  const approve = async (call: CallLike, person: Client = admin) => {
    await ok(decide(call, "approve", {}, person));
    return read(call);
  };
  const redeem = (
    call: CallLike,
    more: object = {},
    by: Client = executor,
    headers?: Record<string, string>,
  ) =>
    by.post(
      "/confirmations/redeem",
      { confirmation_id: call.confirmation_id, tool: call.tool, args: call.args, ...more },
      headers,
    );
  return { admin, app, executor, newKey, openSession, decide, read, approve, redeem };
}

export type World = Awaited<ReturnType<typeof createWorld>>;
