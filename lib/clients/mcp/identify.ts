import type { OwnKey } from "@/lib/core/schema/key";

/** What the server knows of an app key, or nothing if it is not a valid one. */
export async function identify(url: string, key: string): Promise<OwnKey | undefined> {
  if (!/^[!-~]+$/.test(key)) return undefined;
  const response = await fetch(new URL("/api/v1/keys/self", url), {
    headers: { authorization: `Bearer ${key}` },
    redirect: "error",
    signal: AbortSignal.timeout(10_000),
  }).catch(() => {
    throw new Error(`Could not reach Countersign at ${url}.`);
  });
  const body = await response.text();
  if (response.status === 401 || response.status === 403) return undefined;
  if (!response.ok) throw new Error(`Countersign at ${url} answered HTTP ${response.status}.`);
  return JSON.parse(body);
}
