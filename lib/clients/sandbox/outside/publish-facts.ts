import path from "node:path";
import { isObject } from "@/lib/clients/hook/event";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { Host } from "./host";

const MANIFEST = "package/package.json";
/** Any other member of `publishConfig` is an npm setting too, such as a proxy, which would get the user's token. */
const SETTINGS = /^(access|tag|provenance|(@[\w.-]+:)?registry)$/;

async function readManifest(host: Host, cwd: string, tarball: string): Promise<JsonObject> {
  const entries = (await host.query(["tar", "-tzf", tarball], cwd))?.split("\n") ?? [];
  // npm would also take a manifest under another top folder or spelling, and the last of several.
  const isPlain =
    entries.every((entry) => entry.startsWith("package/") && path.posix.normalize(entry) === entry) &&
    entries.filter((entry) => entry.toLowerCase() === MANIFEST).length === 1;
  const text = isPlain && (await host.query(["tar", "-xzOf", tarball, MANIFEST], cwd));
  const manifest: Json = text ? JSON.parse(text) : null;
  if (!isObject(manifest)) throw new Error(`${tarball} is not a package as npm pack makes it.`);
  return manifest;
}

/** What `npm publish TARBALL` publishes, and where unless its own options say otherwise. */
export async function publishFacts(host: Host, cwd: string, tarball: string): Promise<JsonObject> {
  const { name = null, version = null, publishConfig } = await readManifest(host, cwd, tarball);
  const settings = isObject(publishConfig) ? publishConfig : {};
  const refused = Object.keys(settings).find((key) => !SETTINGS.test(key));
  if (refused) throw new Error(`The package's publishConfig may not set ${JSON.stringify(refused)}.`);
  const scope = /^@[\w.-]+(?=\/)/.exec(String(name))?.[0];
  let registry: Json | undefined;
  for (const key of [...(scope ? [`${scope}:registry`] : []), "registry"]) {
    registry = settings[key] ?? (await host.query(["npm", "config", "get", key], cwd));
    if (registry && registry !== "undefined") break;
  }
  return { package: { ...settings, name, version, registry: registry ?? null } };
}
