// biome-ignore-all lint/suspicious/noThenProperty: a string, so nothing takes a rule for a promise
import type { Starter } from "@/lib/core/schema/policy";
import { only, text } from "./schemas";

const FILE_TOOLS = ["list_files", "read_file", "write_file", "delete_file"];
const path = { ...text, minLength: 1 };

export const SECRET_FILE = String.raw`(?i)(^|[/\\])(\.(env|ssh|aws|npmrc|netrc|git-credentials)|id_(rsa|ecdsa|ed25519))|\.(env|pem|key|p12)\b`;

export const FILES_AND_SHELL: Starter = {
  id: "files-and-shell",
  title: "Files and shell",
  description:
    "The agent reads its own folder freely, secrets aside. A person approves each change and command.",
  policy: {
    tools: {
      list_files: { effect: "read", description: "List a folder", args: only({ path }), internal: true },
      read_file: { effect: "read", description: "Read a file", args: only({ path }), internal: true },
      write_file: {
        effect: "write",
        description: "Create or replace a file",
        args: only({ path, content: text }),
        internal: true,
      },
      delete_file: { effect: "write", description: "Delete a file", args: only({ path }), internal: true },
      run_command: {
        effect: "write",
        description: "Run a shell command",
        args: only({ command: text }),
        expires_in: 900,
      },
    },
    agents: { "coding-agent": { tools: [...FILE_TOOLS, "run_command"] } },
    rules: [
      {
        id: "outside-the-folder",
        description: "Paths are relative, and stay inside the working folder",
        tools: FILE_TOOLS,
        when: String.raw`args.path.matches(r'^\s*([/\\~$%]|[A-Za-z]+:)|(^|[/\\])\s*\.\.\s*([/\\]|$)')`,
        then: "deny",
      },
      {
        id: "secret-files",
        description: "This file usually holds credentials",
        tools: FILE_TOOLS,
        when: `args.path.matches(r'${SECRET_FILE}')`,
        then: "ask",
      },
    ],
    limits: [
      {
        id: "mass-deletion",
        description: "At most 50 deletions an hour",
        tools: ["delete_file"],
        per: "agent",
        window: 3600,
        max: 50,
        then: "deny",
      },
    ],
  },
};
