import { existsSync, writeFileSync } from "node:fs";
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

/** Undefined, after saying why, for a server that fails. */
async function draftOrSkip(upstream: Upstream): Promise<Draft[] | undefined> {
  try {
    return await draftServer(upstream);
  } catch (error) {
    complain(`Left out the server "${upstream.id}". ${(error as Error).message}`);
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
  const before = into && existsSync(into) ? readText(into) : "";
  const { yaml, changes } = mergeDrafts(before, drafts, options.agent);
  if (!into) return void process.stdout.write(yaml);
  writeFileSync(into, yaml);
  for (const line of changes.length > 0 ? changes : ["No tool is new or changed."]) complain(line);
}
