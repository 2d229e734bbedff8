// `whyBarred`, in a form that an index can hold: a person may read a call if they have the name of one of its readers.
import type { Requirement } from "@/lib/core/schema/call";
import type { Principal } from "@/lib/core/schema/session";
import { binding, escalatedTo, PRINCIPAL_GROUP, type Reviewer } from "./requirements";

export interface Reader {
  /** `anyone`, `group:NAME`, `principal:EMAIL`, or `person:ID` for someone who has decided the call. */
  name: string;
  /** The address of the one person with that name whom a four-eyes rule leaves out, or "". */
  without: string;
}

export const DECIDER_PREFIX = "person:";

function groupName(group: string): string {
  return `group:${group.toLowerCase()}`;
}

function readersFor({ group, exclude_principal }: Requirement, { email }: Principal): Reader[] {
  if (group === PRINCIPAL_GROUP)
    return email && !exclude_principal ? [{ name: `principal:${email}`, without: "" }] : [];
  const without = exclude_principal ? email : "";
  return without === undefined ? [] : [{ name: group === null ? "anyone" : groupName(group), without }];
}

/** Those whose approval can count for a call with these requirements. Each name comes once. */
export function readersOf(requirements: Requirement[], principal: Principal): Reader[] {
  const readers = binding(requirements).flatMap((requirement) =>
    [requirement.group, escalatedTo(requirement)].flatMap((group) =>
      group === undefined ? [] : readersFor({ ...requirement, group }, principal),
    ),
  );
  return [...Map.groupBy(readers, ({ name }) => name).values()].flatMap(
    (same) => same.find(({ without }) => without === "") ?? same.slice(0, 1),
  );
}

export function readerNames({ id, email, role, groups }: Reviewer): string[] {
  const own = `principal:${email}`;
  return role === "requester" ? [own] : [own, DECIDER_PREFIX + id, "anyone", ...groups.map(groupName)];
}
