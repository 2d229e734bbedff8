import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";

const STAND_IN = "/countersign-package";

/**
 * Webpack names client components by their absolute path, in the server's chunks and in the manifests that it
 * looks them up in. They are only keys, so one stand-in everywhere keeps this machine's folders out of the package.
 */
export function hideBuildPath(root: string): void {
  const output = path.join(root, ".next");
  for (const name of readdirSync(output, { recursive: true, encoding: "utf8" })) {
    if (name.startsWith("cache") || !/\.(js|json)$/.test(name)) continue;
    const file = path.join(output, name);
    if (!statSync(file).isFile()) continue;
    const text = readFileSync(file, "utf8");
    const hidden = text
      .replaceAll(`"${root}"`, `"${STAND_IN}"`)
      .replace(pathsUnder(root, "/"), `${STAND_IN}/`)
      .replace(pathsUnder(encodeURIComponent(root), "%2F"), encodeURIComponent(`${STAND_IN}/`));
    if (hidden !== text) writeFileSync(file, hidden);
  }
}

/** Only where a path starts: a checkout in /app must leave "./app/" and "static/chunks/app/" alone. */
function pathsUnder(folder: string, separator: string): RegExp {
  const literal = (folder + separator).replace(/[^\w/%]/g, "\\$&");
  return new RegExp(`(?<=^|[^\\w.\\])-]|%22)${literal}`, "g");
}
