// biome-ignore-all lint/suspicious/noThenProperty: a string, so nothing takes a rule for a promise
import type { JsonObject } from "@/lib/core/schema/common";
import type { Starter, ToolPolicy } from "@/lib/core/schema/policy";
import { SECRET_FILE } from "./files-and-shell";
import { text } from "./schemas";

/** Other members pass, since Claude Code adds options from one version to the next. */
function taking(...names: string[]): JsonObject {
  return {
    type: "object",
    required: names,
    properties: Object.fromEntries(names.map((name) => [name, text])),
  };
}

function local(effect: ToolPolicy["effect"], description: string, args?: JsonObject): ToolPolicy {
  return { effect, description, internal: true, ...(args && { args }) };
}

const TOOLS: Record<string, ToolPolicy> = {
  Read: local("read", "Read a file", taking("file_path")),
  Glob: local("read", "Find files by name", taking("pattern")),
  Grep: local("read", "Search in files", taking("pattern")),
  Edit: local("write", "Replace text in a file", taking("file_path", "old_string", "new_string")),
  Write: local("write", "Create or replace a file", taking("file_path", "content")),
  NotebookEdit: local("write", "Change a notebook's cell", taking("notebook_path")),
  Bash: { effect: "write", description: "Run a shell command", args: taking("command") },
  PowerShell: { effect: "write", description: "Run a PowerShell command", args: taking("command") },
  Monitor: { effect: "write", description: "Watch a command or a socket in the background" },
  Skill: local("write", "Load a skill, which can run commands as it loads"),
  EnterWorktree: local("write", "Create or enter a git worktree"),
  ExitWorktree: local("write", "Leave a git worktree, and perhaps remove it"),
  WebFetch: {
    effect: "send",
    description: "Fetch a web page",
    args: taking("url"),
    destinations: [{ path: "/url", kind: "url" }],
  },
  WebSearch: { effect: "read", description: "Search the web", args: taking("query"), approval: "always" },
  Agent: local("read", "Start a subagent, whose own calls are gated", taking("prompt")),
  AskUserQuestion: local("read", "Ask the user a question"),
  EnterPlanMode: local("read", "Start planning"),
  ExitPlanMode: local("read", "Show the user a plan"),
  ToolSearch: local("read", "Look up a tool's definition"),
  TodoWrite: local("read", "Keep the agent's own to-do list"),
  TaskCreate: local("read", "Add to the agent's own to-do list"),
  TaskUpdate: local("read", "Change the agent's own to-do list"),
  TaskGet: local("read", "Read an item of the agent's own to-do list"),
  TaskList: local("read", "Read the agent's own to-do list"),
  TaskStop: local("read", "Stop one of the agent's own background tasks"),
};

export const CLAUDE_CODE: Starter = {
  id: "claude-code",
  title: "Claude Code",
  description: "Its built-in tools. Reads run at once; a person approves edits, commands and the web.",
  policy: {
    tools: TOOLS,
    agents: { "claude-code": { tools: Object.keys(TOOLS) } },
    egress: { unlisted: "ask", allow: [] },
    rules: [
      {
        id: "reading-secrets",
        description: "This file usually holds credentials",
        tools: ["Read", "Grep"],
        when: `['file_path', 'path', 'glob'].exists(name, name in args && args[name].matches(r'${SECRET_FILE}'))`,
        then: "ask",
      },
      {
        id: "subagent-elsewhere",
        description: "This subagent gets a worktree, or runs on a machine that may have no hook",
        tools: ["Agent"],
        when: "has(args.isolation)",
        then: "ask",
      },
    ],
  },
};
