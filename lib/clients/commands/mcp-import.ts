import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readConfig } from "@/lib/clients/mcp/config";
import {
  applyOperatorsWord,
  type Draft,
  draftServer,
  mergeDrafts,
  type OperatorsWord,
} from "@/lib/clients/mcp/import-policy";
import { readText } from "@/lib/clients/mcp/server-list";
import { Upstream } from "@/lib/clients/mcp/upstream";
import { isPattern } from "@/lib/core/policy/tool-patterns";
import { StartupError } from "@/lib/shared/startup-error";
import { complain, printable } from "@/lib/shared/terminal";

interface ImportOptions extends OperatorsWord {
  config: string;
  agent: string;
  into?: string;
}

const PATIENCE_SECONDS = 30;

async function tooLate({ id }: Upstream): Promise<never> {
  await sleep(PATIENCE_SECONDS * 1000, undefined, { ref: false });
  throw new Error(`The MCP server "${id}" did not list its tools within ${PATIENCE_SECONDS} seconds.`);
}

/** Undefined, after saying why, for a server that fails. */
async function draftOrSkip(upstream: Upstream): Promise<Draft[] | undefined> {
  try {
    return await Promise.race([draftServer(upstream), tooLate(upstream)]);
  } catch (error) {
    complain(`${(error as Error).message.replace(/\.$/, "")}. Its tools are left out.`);
    return undefined;
  } finally {
    await upstream.close();
  }
}

export async function importMcp(options: ImportOptions): Promise<void> {
  const { into } = options;
  const lists = await Promise.all(
    readConfig(options.config).map((server) => draftOrSkip(new Upstream(server))),
  );
  if (lists.every((list) => !list)) throw new StartupError("No server could be imported.");
  const drafts = lists.flatMap((list) => list ?? []);
  for (const name of applyOperatorsWord(drafts, options)) {
    // A pattern is written for any server, and a name may be that of a server which was left out.
    if (!isPattern(name) && lists.every(Boolean)) {
      const names = drafts.map((draft) => draft.name).join(", ");
      throw new StartupError(printable(`No tool is named ${name}. The tools are ${names}.`));
    }
    complain(`No tool matches ${name}.`);
  }
  const senders = drafts.filter(({ policy }) => policy.destinations).map(({ name }) => name);
  if (senders.length > 0) complain(`The allowlist decides where these may send: ${senders.join(", ")}.`);
  const before = into && existsSync(into) ? readText(into) : "";
  const { yaml, changes } = mergeDrafts(before, drafts, options.agent);
  if (!into) return void process.stdout.write(yaml);
  writeFileSync(into, yaml);
  for (const line of changes.length > 0 ? changes : ["No tool is new or changed."]) complain(line);
}
