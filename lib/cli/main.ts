#!/usr/bin/env node
import { Command } from "commander";
import { isStartupError } from "@/lib/config/startup-error";
import { description, version } from "@/package.json";
import { addPolicyCommands } from "./policy/register";

// Each action imports its own code, so that a short command does not wait for the server's to load.
const program = new Command("countersign").description(description).version(version).showHelpAfterError();

program
  .command("serve")
  .description("serve the console and the API, with settings from environment variables")
  .option("--dev", "reload the console as its source changes (in a checkout)")
  .action(async (options: { dev?: boolean }) => (await import("./serve")).serve(options));

const admin = program
  .command("admin")
  .description("work straight on the database, with the server's settings");

admin
  .command("recover <email>")
  .description("make this address an enabled admin, and print a one-time link to sign in with")
  .action(async (email: string) => (await import("./admin-recover")).recover(email));

addPolicyCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(isStartupError(error) ? error.message : error);
  process.exit(1);
}
