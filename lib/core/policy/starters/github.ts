// biome-ignore-all lint/suspicious/noThenProperty: a string, so nothing takes a rule for a promise
import type { Starter } from "@/lib/core/schema/policy";
import { only, text } from "./schemas";

const repository = { owner: text, repo: text };
const number = { type: "integer", minimum: 1 };
const files = { type: "array", minItems: 1, items: only({ path: text, content: text }) };

export const GITHUB: Starter = {
  id: "github",
  title: "GitHub",
  description:
    "The agent reads issues and code freely. A person approves each change, and none goes straight to main.",
  policy: {
    tools: {
      get_issue: {
        effect: "read",
        description: "Read an issue",
        args: only({ ...repository, issue_number: number }),
      },
      get_file_contents: {
        effect: "read",
        description: "Read a file in a repository",
        args: only({ ...repository, path: text }, { ref: text }),
      },
      add_issue_comment: {
        effect: "write",
        description: "Comment on an issue or pull request",
        args: only({ ...repository, issue_number: number, body: text }),
      },
      push_files: {
        effect: "write",
        description: "Commit files to a branch",
        args: only({ ...repository, branch: text, message: text, files }),
      },
      create_pull_request: {
        effect: "write",
        description: "Open a pull request",
        args: only({ ...repository, title: text, head: text, base: text }, { body: text }),
      },
      merge_pull_request: {
        effect: "write",
        description: "Merge a pull request",
        args: only({ ...repository, pull_number: number }),
      },
    },
    agents: {
      "github-bot": {
        tools: [
          "get_issue",
          "get_file_contents",
          "add_issue_comment",
          "push_files",
          "create_pull_request",
          "merge_pull_request",
        ],
      },
    },
    rules: [
      {
        id: "default-branch",
        description: "Changes reach the default branch by pull request",
        tools: ["push_files"],
        when: "args.branch.matches('(^|heads/)(main|master)$')",
        then: "deny",
      },
      {
        id: "workflows",
        description:
          "Workflows run with the repository's secrets, so two people approve a change under .github",
        tools: ["push_files"],
        when: "args.files.exists(file, file.path.lowerAscii().contains('.github'))",
        then: "ask",
        quorum: 2,
      },
    ],
    limits: [
      {
        id: "comment-flood",
        description: "At most 30 comments an hour",
        tools: ["add_issue_comment"],
        per: "agent",
        window: 3600,
        max: 30,
        then: "deny",
      },
    ],
  },
};
