import type { Colleague, QueueState } from "@/lib/core/schema/queue";

const AND = new Intl.ListFormat("en");

function names(people: Colleague[], viewerId: string): string {
  return AND.format(people.map(({ id, name }) => (id === viewerId ? "you" : name)));
}

/** Who has decided a call, or is at it, with what matters most to the viewer first. */
export function describeQueue(queue: QueueState, viewerId: string): string[] {
  const { approved_by, denied_by, remembered_by, takers, viewers, approvals } = queue;
  const named = (...people: Colleague[]): string => names(people, viewerId);
  const approvers = approved_by.toSorted((a, b) => Number(b.id === viewerId) - Number(a.id === viewerId));
  const notes = [
    denied_by && `Denied by ${named(denied_by)}`,
    approvers.length > 0 &&
      (approvals || denied_by
        ? `${named(...approvers).replace(/^you\b/, "You")} approved`
        : `Approved by ${named(...approvers)}`),
    remembered_by &&
      `Allowed by ${remembered_by.id === viewerId ? "your" : `${remembered_by.name}'s`} remembered approval`,
    ...takers.map(({ person, passed_by }) =>
      passed_by ? `Passed to ${named(person)} by ${named(passed_by)}` : `Taken by ${named(person)}`,
    ),
    viewers.length > 0 && `${named(...viewers)} ${viewers.length === 1 ? "is" : "are"} looking at it`,
  ];
  return notes.filter((note) => typeof note === "string");
}
