// biome-ignore-all lint/suspicious/noThenProperty: a string, so nothing takes a rule for a promise
import { PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import type { JsonObject } from "@/lib/core/schema/common";
import type { EgressEntry, Rule, Starter, ToolPolicy, Waiver } from "@/lib/core/schema/policy";
import { CREDENTIAL_FILE, RUNS_LATER, SAMPLE_FILE } from "./coding-files";
import { NAMED_READS } from "./named-reads";
import { IS_READ_ONLY } from "./read-only-commands";
import { only, text } from "./schemas";

const READERS = ["Read", "Glob", "Grep"];
const EDITORS = ["Edit", "Write", "NotebookEdit"];
const SHELLS = ["Bash", "PowerShell", "Monitor"];
const WITH_PATHS = [...READERS, ...EDITORS, ...SHELLS, "mcp__*"];

/** Other members pass, since Claude Code adds options from one version to the next. */
function taking(...names: string[]): JsonObject {
  return {
    type: "object",
    required: names,
    properties: Object.fromEntries(names.map((name) => [name, text])),
  };
}

function local(effect: ToolPolicy["effect"], description: string, more?: Partial<ToolPolicy>): ToolPolicy {
  return { effect, description, internal: true, ...more };
}

/** A headline that ends in the first of the tool's required arguments. */
function titled(verb: string, subject: string, ...others: string[]): Partial<ToolPolicy> {
  return { headline: `${verb} {${subject}}`, args: taking(subject, ...others) };
}

const TOOLS: Record<string, ToolPolicy> = {
  Read: local("read", "Read a file", titled("Read", "file_path")),
  Glob: local("read", "Find files by name", titled("Find", "pattern")),
  Grep: local("read", "Search in files", titled("Search for", "pattern")),
  Edit: local("write", "Replace text in a file", titled("Edit", "file_path", "old_string", "new_string")),
  Write: local("write", "Create or replace a file", titled("Write", "file_path", "content")),
  NotebookEdit: local("write", "Change a notebook's cell", titled("Edit", "notebook_path")),
  Bash: { effect: "write", description: "Run a shell command", ...titled("Run", "command") },
  PowerShell: { effect: "write", description: "Run a PowerShell command", ...titled("Run", "command") },
  Monitor: { effect: "write", description: "Watch a command or a socket in the background" },
  Skill: local(
    "write",
    "Load a skill, which can run commands as it loads",
    titled("Load the skill", "skill"),
  ),
  EnterWorktree: local("write", "Create or enter a git worktree"),
  ExitWorktree: local("write", "Leave a git worktree, and perhaps remove it"),
  WebFetch: {
    effect: "send",
    description: "Fetch a web page",
    ...titled("Fetch", "url"),
    destinations: [{ path: "/url", kind: "url" }],
  },
  WebSearch: {
    effect: "read",
    description: "Search the web",
    ...titled("Search the web for", "query"),
    approval: "always",
  },
  Agent: local("read", "Start a subagent, whose own calls are gated", titled("Ask a subagent to", "prompt")),
  SendMessage: { effect: "write", description: "Write to a subagent or to another session" },
  ListAgents: local("read", "List the agents that it can write to"),
  AskUserQuestion: local("read", "Ask the user a question"),
  StructuredOutput: local("read", "Give its final answer as data"),
  ReportFindings: local("read", "Show the user what a review found"),
  EnterPlanMode: local("read", "Start planning"),
  ExitPlanMode: local("read", "Show the user a plan"),
  ToolSearch: local("read", "Look up a tool's definition"),
  TodoWrite: local("read", "Keep the agent's own to-do list"),
  TaskCreate: local("read", "Add to the agent's own to-do list"),
  TaskUpdate: local("read", "Change the agent's own to-do list"),
  TaskGet: local("read", "Read an item of the agent's own to-do list"),
  TaskList: local("read", "Read the agent's own to-do list"),
  TaskOutput: local("read", "Read the output of one of the agent's own background tasks"),
  TaskStop: local("read", "Stop one of the agent's own background tasks"),
  "network.connect": {
    effect: "send",
    description: "Connect from the sandbox to a destination, which the allowlist decides on",
    headline: "Connect to {url}",
    args: only({ url: text }),
    destinations: [{ path: "/url", kind: "url" }],
    approval: "never",
  },
  "command.outside": {
    effect: "write",
    description: "Run a command outside the sandbox, with the user's credentials",
    headline: "Run {command} outside the sandbox",
    args: only({ command: text, cwd: text }),
  },
  "mcp__*": { effect: "write", description: "An MCP tool that the policy does not name" },
  "*": { effect: "write", description: "A tool that the policy does not name" },
};

const WAIVERS: Waiver[] = [
  {
    id: "edits-in-the-workspace",
    description: "The file's real path is in the workspace",
    tools: EDITORS,
    when: "size(facts.paths) > 0 && facts.paths.all(path, path.inside)",
  },
  {
    id: "inside-the-sandbox",
    description: "The sandbox bounds what this can do",
    tools: [...SHELLS, "Skill", "SendMessage"],
    when: "facts.sandboxed == true",
  },
  {
    id: "read-only-commands",
    description: "Known programs with harmless options, on paths in the workspace",
    tools: ["Bash"],
    when: IS_READ_ONLY,
  },
  {
    id: "listed-pages",
    description: "The page is on the allowlist",
    tools: ["WebFetch"],
    when: "size(destinations) > 0 && destinations.all(destination, destination.listed)",
  },
  NAMED_READS,
];

const RULES: Rule[] = [
  {
    id: "off-limits",
    description: "It touches Countersign's key or data",
    tools: WITH_PATHS,
    when: "has(facts.refused)",
    then: "deny",
  },
  {
    id: "near-the-gate",
    description: "This could reach Countersign's key, or change how the agent is gated",
    tools: WITH_PATHS,
    when: "has(facts.sensitive)",
    then: "ask",
  },
  {
    id: "credential-files",
    description: "This file usually holds credentials",
    tools: WITH_PATHS.filter((tool) => tool !== "Glob"),
    when: `has(facts.paths) && facts.paths.exists(path,
  path.name.matches(r'(?i)${CREDENTIAL_FILE}') &&
  !path.name.matches(r'(?i)${SAMPLE_FILE}'))`,
    then: "ask",
  },
  {
    id: "reading-elsewhere",
    description: "This is outside the workspace",
    tools: READERS,
    when: "!has(facts.paths) || (!facts.sandboxed && facts.paths.exists(path, !path.inside))",
    then: "ask",
  },
  {
    id: "runs-later",
    description: "Git, an agent, an editor or a shell may run what this file says",
    tools: EDITORS,
    when: `has(facts.paths) && facts.paths.exists(path, has(path.runs_later) ||
  path.name.matches(r'(?i)${RUNS_LATER}'))`,
    then: "ask",
  },
  {
    id: "subagent-elsewhere",
    description: "This subagent gets a worktree, or runs on a machine that may have no hook",
    tools: ["Agent"],
    when: "has(args.isolation)",
    then: "ask",
  },
  {
    // The agent has `*`, which also covers whatever the policy lets other agents run unasked.
    id: "tools-of-other-agents",
    description: "This is not one of Claude Code's tools",
    when: "agent == 'claude-code' && !tool.matches('^([A-Z]|mcp__|network[.]connect$|command[.]outside$)')",
    then: "ask",
  },
];

const MODEL_HOSTS: EgressEntry[] = [
  { kind: "url", match: "api.anthropic.com", tool: "network.connect", note: "Claude Code's model" },
  {
    kind: "url",
    match: "platform.claude.com",
    tool: "network.connect",
    note: "Renewing Claude Code's login",
  },
];

export const CLAUDE_CODE: Starter = {
  id: "claude-code",
  title: "Claude Code",
  description:
    "Edits in the workspace, read-only commands and all that stays in the sandbox run at once. A person approves the rest.",
  policy: {
    tools: TOOLS,
    agents: { "claude-code": { tools: Object.keys(TOOLS) } },
    egress: { unlisted: "ask", allow: MODEL_HOSTS },
    rules: RULES,
    waivers: WAIVERS,
    // Test cards and local database URLs are everyday text in a command, which a sandbox or a person bounds.
    data: { allow: ["card", "credential"].map((detector) => ({ detector, tools: SHELLS })) },
  },
};

export const CLAUDE_CODE_TEAM: Starter = {
  id: "claude-code-team",
  title: "Claude Code for a team",
  description:
    "The same, but each developer approves their own agent's calls, and no reviewer can read them.",
  policy: {
    ...CLAUDE_CODE.policy,
    tools: Object.fromEntries(
      Object.entries(TOOLS).map(([name, tool]) => [name, { ...tool, reviewers: { group: PRINCIPAL_GROUP } }]),
    ),
  },
};
