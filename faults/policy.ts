export const READS = ["read_mail", "read_note"];
export const TOOLS = [...READS, "write_mail", "write_note"];
/** The tighter policy takes these from the agent. */
export const WITHDRAWN = ["read_mail", "write_mail"];

export function policyFor(isTight: boolean): { tools: object; agents: object; limits: object[] } {
  return {
    tools: Object.fromEntries(
      TOOLS.map((tool) => [tool, { effect: READS.includes(tool) ? "read" : "write" }]),
    ),
    agents: { assistant: { tools: TOOLS.filter((tool) => !isTight || !WITHDRAWN.includes(tool)) } },
    // Never reached. Calls under a limit are committed in another way, which must meet the faults too.
    // biome-ignore lint/suspicious/noThenProperty: a field of the policy
    limits: [{ id: "notes", tools: ["read_note", "write_note"], window: 60, max: 1e6, then: "deny" }],
  };
}
