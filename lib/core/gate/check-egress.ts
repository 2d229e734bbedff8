import type { CheckedDestination } from "@/lib/core/schema/call";
import { mayQuoteKeys } from "./check-data";
import type { Case, Objection } from "./types";

/** A list of ten thousand bad addresses needs no more explaining than a list of twenty. */
const MOST_REASONS = 20;

function byPath(call: Case, path: string): string {
  return mayQuoteKeys(call.scan()) ? `The destination at ${path}` : "A destination";
}

/** A URL's path and query can hold anything, and a value with sensitive data in it is not quoted at all. */
function byValue(call: Case, { path, kind, value }: CheckedDestination): string {
  const scan = call.scan();
  if (!mayQuoteKeys(scan) || scan.findings.some((finding) => finding.path === path))
    return byPath(call, path);
  if (kind !== "url") return value;
  const url = URL.parse(value);
  return url ? `${url.protocol}//${url.host}` : byPath(call, path);
}

export function checkEgress(call: Case): Objection[] {
  if (call.unreadable.length > 0) {
    return call.unreadable.slice(0, MOST_REASONS).map(({ path, problem }) => ({
      effect: "DENY_EGRESS",
      reason: {
        code: "unreadable_destination",
        message: `${byPath(call, path)} cannot be read: ${problem}`,
      },
    }));
  }
  let unlisted = call.destinations.filter((destination) => !destination.listed);
  if (unlisted.length > 0 && call.policy.unlisted === "ask") {
    const trusted = new Set(
      call.analysis().trace.flatMap((row) => (row.origin === "trusted" ? [row.path] : [])),
    );
    unlisted = unlisted.filter((destination) => !trusted.has(destination.path));
  }
  return unlisted.slice(0, MOST_REASONS).map((destination) => ({
    effect: call.policy.unlisted === "ask" ? "ask" : "DENY_EGRESS",
    reason: {
      code: "unlisted_destination",
      message: `${byValue(call, destination)} is not on the allowlist.`,
    },
    rememberable: true,
  }));
}
