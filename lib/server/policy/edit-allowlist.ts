import retry from "p-retry";
import { entryKey, entryProblems, expiryOf, isHeldBy } from "@/lib/core/egress/entry";
import { readList } from "@/lib/core/egress/list/read-list";
import { AppError, type ErrorCode, isAppError } from "@/lib/core/errors";
import { type ImportList, type ImportReport, ImportStatus } from "@/lib/core/schema/egress";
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

/** Works a change out from the newest version, and again if someone else saves in that very moment. */
function editEgress(
  editor: Editor,
  change: (current: PolicyVersion) => Policy["egress"],
): Promise<PolicyVersion> {
  return retry(
    async () => {
      const current = await currentPolicy(editor.runtime);
      return saveEgress(editor, current, change(current));
    },
    {
      retries: 8,
      minTimeout: 5,
      randomize: true,
      shouldRetry: ({ error }) => isAppError(error) && error.code === "stale_version",
    },
  );
}

function refuse(field: string, message: string, code: ErrorCode = "invalid_request"): AppError {
  return new AppError(code, message, { errors: [{ path: `/${field}`, message }] });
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
    throw new AppError(
      "not_found",
      "There is no such entry. Someone may have just changed or removed it, so nothing was saved.",
    );
  return entry;
}

/** Puts the entry first, in place of the one with the id `replaces`. Only one that `restores` may be new and expired. */
export function saveEntry(
  editor: Editor,
  entry: EgressEntry,
  { replaces, restores }: { replaces?: string; restores?: boolean },
): Promise<PolicyVersion> {
  return editEgress(editor, (current) => {
    const now = new Date();
    const [refusal] = entryProblems(entry, current.policy);
    if (refusal) throw refuse(refusal.field, refusal.problem);
    if (!replaces && !restores && expiryOf(entry) <= now.getTime())
      throw refuse("expires_at", "The expiry has passed.");
    const others = replaces
      ? without(entriesOf(current), [findEntry(current, replaces)])
      : entriesOf(current);
    const key = entryKey(entry);
    const same = new Set(others.filter((listed) => entryKey(listed) === key));
    for (const listed of same) {
      if (isHeldBy(entry, listed, now))
        throw refuse("match", `${listed.match} is already on the allowlist.`, "conflict");
    }
    return { allow: [entry, ...others.filter((listed) => !same.has(listed))] };
  });
}

export async function removeEntry(editor: Editor, id: string): Promise<void> {
  await editEgress(editor, (current) => ({ allow: without(entriesOf(current), [findEntry(current, id)]) }));
}

export async function setUnlisted(editor: Editor, unlisted: Unlisted): Promise<void> {
  await editEgress(editor, () => ({ unlisted }));
}

/** With `save`, all the new and tightened rows become one version. */
export async function importList(editor: Editor, input: ImportList): Promise<ImportReport> {
  const current = await currentPolicy(editor.runtime);
  if (input.save && (input.based_on ?? current.version) !== current.version) {
    throw new AppError(
      "stale_version",
      "Someone else has changed the policy since the preview, so nothing was saved. Check the rows again.",
    );
  }
  const { rows, ...layout } = readList(input, current.policy, new Date());
  if (input.save && layout.question) throw refuse("columns", layout.question);
  const warned = rows.filter((row) => row.warning);
  const warnedFirst = [...warned, ...rows.filter((row) => !row.warning)];
  const groups = ImportStatus.options.map(
    (status) => [status, warnedFirst.filter((row) => row.status === status)] as const,
  );
  const added = rows.flatMap((row) => row.entry ?? []);
  const replaced = rows.flatMap((row) => row.replaces ?? []);
  const saved =
    input.save && added.length > 0
      ? await saveEgress(editor, current, {
          allow: [...added, ...without(entriesOf(current), [...added, ...replaced])],
        })
      : undefined;
  return {
    counts: Object.fromEntries(
      groups.map(([status, group]) => [status, group.length]),
    ) as ImportReport["counts"],
    warned: warned.length,
    rows: groups.flatMap(([, group]) => group.slice(0, MOST_ROWS_SHOWN)),
    ...layout,
    based_on: current.version,
    version: saved?.version ?? null,
  };
}
