import { readAddress } from "@/lib/core/egress/address";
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

/** Leaves out those that stand in trusted text: as a whole argument, or as a value inside JSON text. */
function withoutTrusted(call: Case, destinations: CheckedDestination[]): CheckedDestination[] {
  const rows = new Map(call.analysis().trace.map((row) => [row.path, row]));
  const trustedInside = new Set<string>();
  for (const path of call.packed) {
    for (const { kind, text, origin } of rows.get(path)?.values ?? []) {
      const address = origin === "trusted" && kind !== "number" && readAddress(kind, text);
      if (address && "value" in address) trustedInside.add(address.value);
    }
  }
  return destinations.filter(
    ({ path, value }) =>
      rows.get(path)?.origin !== "trusted" && !(call.packed.has(path) && trustedInside.has(value)),
  );
}

function objectionTo(call: Case, destination: CheckedDestination): Objection {
  if (destination.guessed) {
    const subject = mayQuoteKeys(call.scan()) ? `The argument ${destination.path}` : "An argument";
    const looks = destination.kind === "url" ? "a link" : "a mail address";
    const message = `${subject} may be ${looks} that is not on the allowlist. That is only a guess from its looks, so a person decides.`;
    return { effect: "ask", reason: { code: "guessed_destination", message }, rememberable: true };
  }
  return {
    effect: call.policy.unlisted === "ask" ? "ask" : "DENY_EGRESS",
    reason: {
      code: "unlisted_destination",
      message: `${byValue(call, destination)} is not on the allowlist.`,
    },
    rememberable: true,
  };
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
  if (unlisted.length > 0 && call.policy.unlisted === "ask") unlisted = withoutTrusted(call, unlisted);
  // Guesses last, so that no number of them can push a refusal off the list.
  unlisted.sort((a, b) => Number(a.guessed ?? false) - Number(b.guessed ?? false));
  return unlisted.slice(0, MOST_REASONS).map((destination) => objectionTo(call, destination));
}
