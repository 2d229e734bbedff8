import { realpathSync } from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Root } from "@modelcontextprotocol/client";
import type { Connection } from "./config";

/** The only folder that a sandboxed server may be told of. */
export function workspaceOf(connection: Connection): string | undefined {
  if (!("command" in connection) || !connection.sandbox) return undefined;
  return path.resolve(connection.cwd ?? "", connection.sandbox.workspace ?? "");
}

function holds(folder: string, file: string): boolean {
  return path.join(file, path.sep).startsWith(path.join(folder, path.sep));
}

/** The part of each root that lies in the workspace, with links followed. */
export function rootsWithin(workspace: string, roots: Root[]): Root[] {
  return roots.flatMap((root) => {
    try {
      const [limit, folder] = [realpathSync(workspace), realpathSync(fileURLToPath(root.uri))];
      const shared = holds(limit, folder) ? folder : holds(folder, limit) && limit;
      return shared ? [{ ...root, uri: pathToFileURL(shared).href }] : [];
    } catch {
      // It names nothing on this machine.
      return [];
    }
  });
}
