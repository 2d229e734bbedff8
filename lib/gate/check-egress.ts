import type { Case, Objection } from "./types";

/** A list of ten thousand bad addresses needs no more explaining than a list of twenty. */
const MOST_REASONS = 20;

export function checkEgress(call: Case): Objection[] {
  if (call.unreadable.length > 0) {
    return call.unreadable.slice(0, MOST_REASONS).map(({ path, problem }) => ({
      effect: "DENY_EGRESS",
      reason: {
        code: "unreadable_destination",
        message: `The destination at ${path} cannot be read: ${problem}`,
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
    reason: { code: "unlisted_destination", message: `${destination.value} is not on the allowlist.` },
    waivable: true,
  }));
}
