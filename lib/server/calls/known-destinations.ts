import type { Findings, Question } from "@/lib/core/gate/types";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { Warning } from "@/lib/core/schema/trace";
import { sha256 } from "@/lib/server/actors/credentials";
import type { Tx } from "@/lib/server/db/database";

const MOST_WARNINGS = 3;

/** Hashed, so that the table holds no content. A site is known by its host, whatever the path. */
function fingerprint(agent: string, { kind, value }: CheckedDestination): string {
  const place = kind === "url" && URL.canParse(value) ? new URL(value).host : value;
  return sha256(JSON.stringify([agent, kind, place]));
}

/** A destination becomes known when a gated call to it is redeemed, not when one is merely tried. */
export async function noteDestinations(
  tx: Tx,
  sent: { agent: string; destination: CheckedDestination }[],
): Promise<void> {
  if (sent.length === 0) return;
  // In order, so that two redemptions cannot each wait for a row that the other has inserted.
  const hashes = sent.map(({ agent, destination }) => fingerprint(agent, destination)).sort();
  await tx.$executeRaw`INSERT INTO known_destinations SELECT unnest(${hashes}::text[]) ON CONFLICT DO NOTHING`;
}

export async function newDestinationWarnings(
  tx: Tx,
  { question, findings }: { question: Question; findings: Findings },
): Promise<Warning[]> {
  const [{ agent }, { destinations }] = [question.session, findings];
  if (destinations.length === 0) return [];
  const unknown = new Map(destinations.map((destination) => [fingerprint(agent, destination), destination]));
  for (const { hash } of await tx.knownDestination.findMany({
    where: { hash: { in: [...unknown.keys()] } },
  })) {
    unknown.delete(hash);
  }
  return [...unknown.values()].slice(0, MOST_WARNINGS).map(({ path, value }) => ({
    code: "new_destination",
    message: `${agent} has not sent anything to ${value} before.`,
    path,
  }));
}
