import { entryKey, entryProblems, expiryOf, isHeldBy } from "@/lib/core/egress/entry";
import { readList } from "@/lib/core/egress/list/read-list";
import { AppError } from "@/lib/core/errors";
import { type ImportList, type ImportReport, type ImportRow, ImportStatus } from "@/lib/core/schema/egress";
import type { EgressEntry, Policy, PolicyVersion, Unlisted } from "@/lib/core/schema/policy";
import type { AdminActor } from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";
import { entryId } from "./list-allowlist";
import { currentPolicy, savePolicy } from "./versions";

const MOST_ROWS_SHOWN = 500;

interface Editor {
  runtime: Runtime;
  actor: AdminActor;
}

function saveEgress(
  { runtime, actor }: Editor,
  { policy, version }: PolicyVersion,
  changes: Policy["egress"],
): Promise<PolicyVersion> {
  return savePolicy(runtime, actor, {
    policy: { ...policy, egress: { ...policy.egress, ...changes } },
    basedOn: version,
  });
}

function entriesOf({ policy }: PolicyVersion): EgressEntry[] {
  return policy.egress?.allow ?? [];
}

/** Drops every spelling of these entries: one that stayed would keep the destination listed. */
function without(allow: EgressEntry[], entries: EgressEntry[]): EgressEntry[] {
  const keys = new Set(entries.map(entryKey));
  return allow.filter((entry) => !keys.has(entryKey(entry)));
}

function findEntry(current: PolicyVersion, id: string): EgressEntry {
  const entry = entriesOf(current).find((listed) => entryId(listed) === id);
  if (!entry)
    throw new AppError("not_found", "There is no such entry. Someone may have just changed or removed it.");
  return entry;
}

/** Puts the entry first, in place of the one with the id `replaces`. */
export async function saveEntry(
  editor: Editor,
  entry: EgressEntry,
  replaces?: string,
): Promise<PolicyVersion> {
  const current = await currentPolicy(editor.runtime);
  const now = new Date();
  const [refusal] = entryProblems(entry, current.policy);
  if (refusal) throw new AppError("invalid_request", refusal.problem);
  if (!replaces && expiryOf(entry) <= now.getTime())
    throw new AppError("invalid_request", "The expiry has passed.");
  const others = replaces ? without(entriesOf(current), [findEntry(current, replaces)]) : entriesOf(current);
  const key = entryKey(entry);
  const same = new Set(others.filter((listed) => entryKey(listed) === key));
  for (const listed of same) {
    if (isHeldBy(entry, listed, now))
      throw new AppError("conflict", `${listed.match} is already on the allowlist.`);
  }
  return saveEgress(editor, current, { allow: [entry, ...others.filter((listed) => !same.has(listed))] });
}

export async function removeEntry(editor: Editor, id: string): Promise<void> {
  const current = await currentPolicy(editor.runtime);
  await saveEgress(editor, current, { allow: without(entriesOf(current), [findEntry(current, id)]) });
}

export async function setUnlisted(editor: Editor, unlisted: Unlisted): Promise<void> {
  await saveEgress(editor, await currentPolicy(editor.runtime), { unlisted });
}

/** With `save`, all the new rows become one version. */
export async function importList(editor: Editor, input: ImportList): Promise<ImportReport> {
  const current = await currentPolicy(editor.runtime);
  const { rows, ignored } = readList(input, current.policy, new Date());
  const warned = rows.filter((row) => row.warning);
  const warnedFirst = [...warned, ...rows.filter((row) => !row.warning)];
  const having = (status: ImportStatus): ImportRow[] => warnedFirst.filter((row) => row.status === status);
  const added = rows.flatMap((row) => row.entry ?? []);
  const saved =
    input.save && added.length > 0
      ? await saveEgress(editor, current, { allow: [...added, ...without(entriesOf(current), added)] })
      : undefined;
  return {
    counts: { new: added.length, duplicate: having("duplicate").length, refused: having("refused").length },
    warned: warned.length,
    rows: ImportStatus.options.flatMap((status) => having(status).slice(0, MOST_ROWS_SHOWN)),
    ignored,
    version: saved?.version ?? null,
  };
}
