import type { Command } from "commander";
import { runCommand } from "@/lib/shared/terminal";
import { type ServerOptions, withServerOptions } from "../admin-client";
import type { VerifyOptions } from "./verify";

export function addAuditCommands(program: Command): void {
  const audit = program.command("audit").description("export the audit log, and prove that it is intact");
  const add = (
    name: string,
    save: "saveExport" | "saveCheckpoint" | "saveKeys",
    description: string,
  ): Command =>
    withServerOptions(audit.command(name))
      .description(description)
      .argument("[file]", "a new file (default: standard output)")
      .action((file: string | undefined, options: ServerOptions) =>
        runCommand(async () => (await import("./save"))[save](file, options)),
      );

  add("export", "saveExport", "write the log with its seals, as JSON Lines").option(
    "--names",
    "start with a signed line that names the people and keys",
  );
  add("checkpoint", "saveCheckpoint", "write the newest seal, to keep elsewhere");
  add("keys", "saveKeys", "write the public keys that verify seals");
  audit
    .command("verify")
    .description("check an export, without a server")
    .argument("<file>", "the export")
    .requiredOption("--keys <file>", "from `countersign audit keys`")
    .option("--checkpoint <file>", "from `countersign audit checkpoint`; shows a cut-off or rewritten log")
    .action((file: string, options: VerifyOptions) =>
      runCommand(async () => (await import("./verify")).verify(file, options)),
    );
}
