import type { Command } from "commander";
import { runCommand } from "@/lib/shared/terminal";
import { withServerOptions } from "../admin-client";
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
  withServerOptions(add("push", "save the file as a new version")).option(
    "--force",
    "overwrite versions that were never pulled",
  );
}
