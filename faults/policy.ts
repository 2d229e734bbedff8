export const READS = ["read_mail", "read_note"];
export const TOOLS = [...READS, "write_mail", "write_note"];
/** The tighter policy takes these from the agent. */
export const WITHDRAWN = ["read_mail", "write_mail"];

export function policyFor(isTight: boolean): { tools: object; agents: object } {
  return {
    tools: Object.fromEntries(
      TOOLS.map((tool) => [tool, { effect: READS.includes(tool) ? "read" : "write" }]),
    ),
    agents: { assistant: { tools: TOOLS.filter((tool) => !isTight || !WITHDRAWN.includes(tool)) } },
  };
}
