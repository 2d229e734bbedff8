import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const shared = globalThis as { countersignPackageRoot?: string };

/**
 * The folder that holds this package's package.json. Next's bundle may carry the path of the machine that
 * built it, so it takes the launcher's answer, or else searches upward from Next's own script.
 */
export function packageRoot(): string {
  shared.countersignPackageRoot ??=
    findUpward(fileURLToPath(import.meta.url)) ?? findUpward(process.argv[1] ?? process.execPath);
  if (!shared.countersignPackageRoot) throw new Error("The countersign package's folder was not found.");
  return shared.countersignPackageRoot;
}

function findUpward(from: string): string | undefined {
  const folder = path.dirname(from);
  if (folder === from) return undefined;
  const manifest = path.join(folder, "package.json");
  const isOurs = existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).name === "countersign";
  return isOurs ? folder : findUpward(folder);
}
