import type { Command } from "commander";
import { runCommand } from "@/lib/shared/terminal";
import { type ServerOptions, withServerOptions } from "../admin-client";
import type { PolicyOptions } from "./commands";

export function addPolicyCommands(program: Command): void {
  const policy = program.command("policy").description("keep the policy in a YAML file");
  const add = (name: "pull" | "check" | "diff" | "push", description: string): Command =>
    policy
      .command(name)
      .description(description)
      .argument("[file]", "the policy file", "policy.yaml")
      .action((file: string, options: PolicyOptions) =>
        runCommand(async () => (await import("./commands"))[name](file, options)),
      );

  withServerOptions(add("pull", "write the policy in force to the file")).option(
    "--force",
    "overwrite edits that were never pushed",
  );
  add("check", "list the file's errors and warnings, without a server").option(
    "--strict",
    "fail on warnings too",
  );
  withServerOptions(add("diff", "show what a push would change, in the text and for recent calls")).option(
    "--exit-code",
    "exit with 4 if there are differences",
  );
  withServerOptions(
    policy
      .command("explain")
      .description(
        "take an imagined call through the file's policy, and say what each step and waiver makes of it",
      )
      .argument(
        "<call>",
        "a YAML or JSON file with agent, tool and args, and perhaps facts, clean and principal",
      )
      .argument("[file]", "the policy file", "policy.yaml")
      .action((call: string, file: string, options: PolicyOptions) =>
        runCommand(async () => (await import("./commands")).explain(call, file, options)),
      ),
  );
  withServerOptions(add("push", "save the file as a new version")).option(
    "--force",
    "overwrite versions that were never pulled",
  );
  withServerOptions(policy.command("suggest"))
    .description("print the tools, allowlist entries and waivers that past calls speak for")
    .argument("[file]", "the policy file to suggest for (default: the policy in force)")
    .option("--json", "print JSON")
    .action((file: string | undefined, options: ServerOptions) =>
      runCommand(async () => (await import("./suggest")).suggest(file, options)),
    );
}
