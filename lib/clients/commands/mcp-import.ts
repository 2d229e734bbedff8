import { existsSync, writeFileSync } from "node:fs";
import { readConfig, readText } from "@/lib/clients/mcp/config";
import {
  applyOperatorsWord,
  draftServer,
  mergeDrafts,
  type OperatorsWord,
} from "@/lib/clients/mcp/import-policy";
import { Upstream } from "@/lib/clients/mcp/upstream";
import { StartupError } from "@/lib/shared/startup-error";
import { complain, printable } from "@/lib/shared/terminal";

interface ImportOptions extends OperatorsWord {
  config: string;
  agent: string;
  into?: string;
}

export async function importMcp(options: ImportOptions): Promise<void> {
  const { into } = options;
  const upstreams = readConfig(options.config).map((server) => new Upstream(server));
  const drafts = await Promise.all(upstreams.map(draftServer))
    .catch((error: Error) => {
      throw new StartupError(printable(error.message));
    })
    .finally(() => Promise.all(upstreams.map((upstream) => upstream.close())));
  applyOperatorsWord(drafts.flat(), options);
  const before = into && existsSync(into) ? readText(into) : "";
  const { yaml, changes } = mergeDrafts(before, drafts.flat(), options.agent);
  if (!into) return void process.stdout.write(yaml);
  writeFileSync(into, yaml);
  for (const line of changes.length > 0 ? changes : ["No tool is new or changed."]) complain(line);
}
