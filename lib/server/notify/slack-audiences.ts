// Who is told of a held call, where, and how much. An audience is stored as text, and is told once:
// "" (any reviewer), `group:NAME`, `escalated:NAME`, `principal`, `passed:PERSON:EVENT`, or `instead:AUDIENCE`.
import { binding, escalatedTo, PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import type { Requirement } from "@/lib/core/schema/call";
import { defaultChannel, ownChannel, type SlackConfig } from "./slack-config";

export const ANYONE = "";

/** A direct message goes to `email`. Unless `named`, its readers may not learn the call's tool, agent and risk. */
export type Address = { named: boolean } & ({ channel: string } | { email: string });

export function partsOf(audience: string): { kind: string; name: string } {
  const [kind = "", ...name] = audience.split(":");
  return { kind, name: name.join(":") };
}

export function passedTo(personId: string, eventId: bigint): string {
  return `passed:${personId}:${eventId}`;
}

/** The id of the person, if the call was passed to this audience. */
export function personOf(audience: string): string | undefined {
  const [kind, id] = audience.split(":");
  return kind === "passed" ? id : undefined;
}

/** The default channel, in the place of a person whom a direct message did not reach. */
export function insteadOf(audience: string): string {
  return `instead:${audience}`;
}

function audienceOf({ group }: Requirement): string {
  if (group === null) return ANYONE;
  return group === PRINCIPAL_GROUP ? group : `group:${group.toLowerCase()}`;
}

/** Those whose approval can count now. */
export function audiencesOf(requirements: Requirement[]): string[] {
  const asked = binding(requirements);
  const escalated = asked.flatMap((one) => escalatedTo(one)?.toLowerCase() ?? []);
  return [...new Set([...asked.map(audienceOf).sort(), ...escalated.map((group) => `escalated:${group}`)])];
}

/** A group's own channel learns of its calls. The default one is everybody's, and learns only of everybody's calls. */
export function addressOf(
  audience: string,
  { requirements, email }: { requirements: Requirement[]; email?: string },
  config: SlackConfig,
): Address {
  const { kind, name } = partsOf(audience);
  const isPerson = kind === PRINCIPAL_GROUP || kind === "passed";
  if (isPerson && email && config.secret.mode === "bot") return { email, named: true };
  const own = kind === "group" || kind === "escalated" ? ownChannel(config, name) : undefined;
  if (own) return { channel: own, named: true };
  return { channel: defaultChannel(config), named: audiencesOf(requirements).includes(ANYONE) };
}

/** Groups that share a channel need one message between them. An escalation is news, and gets its own. */
export function toTell(requirements: Requirement[], config: SlackConfig): string[] {
  const sharing = Map.groupBy(audiencesOf(requirements), (audience) => {
    if (audience !== ANYONE && partsOf(audience).kind !== "group") return [audience];
    const address = addressOf(audience, { requirements }, config);
    return "channel" in address && address.channel;
  });
  return [...sharing.values()].flatMap((audiences) => audiences.slice(0, 1));
}

/** What stands for a call where it may not be named. */
export function withoutNames(requirements: Requirement[]): string {
  const groups = binding(requirements).map(({ group }) =>
    group === PRINCIPAL_GROUP ? "the person that its agent acts for" : (group ?? "any reviewer"),
  );
  return `a call for ${[...new Set(groups)].join(" and ") || "review"}`;
}

/** Why a first message comes, if not because the call was held. */
export function occasionOf(audience: string): string | undefined {
  const { kind, name } = partsOf(audience);
  if (kind === "escalated") return `Escalated to ${name}`;
  if (kind === "passed") return "Passed to you";
  return kind === "instead" && personOf(name) ? "Passed to someone whom Slack could not reach" : undefined;
}
