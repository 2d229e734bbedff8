import { Command } from "commander";
import { addAuditCommands } from "@/lib/clients/commands/audit/register";
import type { LoginOptions, SettingsOptions } from "@/lib/clients/commands/hook-set-up";
import { addMcpCommands } from "@/lib/clients/commands/mcp-register";
import { addPolicyCommands } from "@/lib/clients/commands/policy/register";
import { DEFAULT_DEADLINE } from "@/lib/clients/hook/deadline";
import { isStartupError } from "@/lib/shared/startup-error";
import { description, version } from "@/package.json";

// Each action imports its own code, so that a short command does not wait for the server's to load.
const program = new Command("countersign").description(description).version(version).showHelpAfterError();

program
  .command("serve")
  .description("serve the console and the API, with settings from environment variables")
  .option("--dev", "reload the console as its source changes (in a checkout)")
  .action(async (options: { dev?: boolean }) => (await import("@/lib/server/commands/serve")).serve(options));

const admin = program
  .command("admin")
  .description("work straight on the database, with the server's settings");

admin
  .command("recover <email>")
  .description("make this address an enabled admin, and print a one-time link to sign in with")
  .action(async (email: string) => (await import("@/lib/server/commands/admin-people")).recover(email));

admin
  .command("disable <email>")
  .description("disable this person, and revoke their admin keys and the keys made with those")
  .action(async (email: string) =>
    (await import("@/lib/server/commands/admin-people")).disable(email, process.env),
  );

admin
  .command("backup <file>")
  .description(
    "write everything but the secret to a new file; stop the server first if its database is embedded",
  )
  .action(async (file: string) =>
    (await import("@/lib/server/commands/admin-backup")).backup(file, process.env),
  );

admin
  .command("restore <file>")
  .description("load a backup into an empty store, end what was open in it, and engage the kill switch")
  .action(async (file: string) =>
    (await import("@/lib/server/commands/admin-backup")).restore(file, process.env),
  );

admin
  .command("move")
  .description("move the embedded database to PostgreSQL; stop the server first")
  .requiredOption("--to <url>", "an empty database, as in postgresql://user@host/database")
  .action(async ({ to }: { to: string }) =>
    (await import("@/lib/server/commands/admin-backup")).move(to, process.env),
  );

admin
  .command("replace-secret")
  .description(
    "replace a leaked secret, with COUNTERSIGN_NEW_SECRET or a generated one; stop the server first if its database is embedded",
  )
  .action(async () =>
    (await import("@/lib/server/commands/admin-replace-secret")).replaceSecret(process.env),
  );

addPolicyCommands(program);
addAuditCommands(program);
addMcpCommands(program);

// Listed for the help alone: entry.ts hands it to a bundle of its own.
program
  .command("run <command...>")
  .usage("[options] -- <command...>")
  .description("run a program in a sandbox, where each new destination is a call to network.connect")
  .option("--workspace <folder>", "where it may write (default: the current folder)")
  .option("--env <name>", "pass in this variable, or set it with NAME=value; may be repeated")
  .option("--hide <path>", "also keep it from reading this file or folder; may be repeated")
  .option(
    "--principal <id>",
    "for whom it acts (default: that of the key or of `hook login`, or your user name)",
  );

program
  .command("outside <command...>")
  .usage("-- <command...>")
  .description("from inside `countersign run`: have a command run outside the sandbox, once it is approved");

function withLoginOptions(command: Command): Command {
  return command
    .option("--url <url>", "the server (default: COUNTERSIGN_URL, or http://localhost:3000)")
    .option("--principal <id>", "for whom the agent acts (default: your user name)")
    .option("--email <address>", "your address in the console, to approve your own calls as a requester")
    .option("--data-dir <folder>", "a local server's data folder, to keep tools out of it");
}

withLoginOptions(program.command("setup"))
  .description("save an app key unless one is saved, and say what `countersign run -- claude` still lacks")
  .action(async (options: LoginOptions) => (await import("@/lib/clients/commands/set-up")).setUp(options));

const hook = program
  .command("hook")
  .description("gate Claude Code's tools; with no command, answer the hook event on standard input");

withLoginOptions(hook.command("login"))
  .description("read an app key from standard input, and keep it in a file for this user alone")
  .action(async (options: LoginOptions) =>
    (await import("@/lib/clients/commands/hook-set-up")).login(options),
  );

hook
  .command("settings")
  .description("print the hooks to add to Claude Code's settings")
  .option(
    "--deadline <seconds>",
    `how long a tool call may take to be decided (default: ${DEFAULT_DEADLINE})`,
  )
  .option("--managed", "say where managed settings go, which no project can switch off")
  .action(async (options: SettingsOptions) =>
    (await import("@/lib/clients/commands/hook-set-up")).printSettings(options),
  );

try {
  await program.parseAsync();
} catch (error) {
  console.error(isStartupError(error) ? error.message : error);
  process.exit(1);
}
