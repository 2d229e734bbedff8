import retry from "p-retry";
import { entryKey, entryProblems, expiryOf, isHeldBy } from "@/lib/core/egress/entry";
import { readList } from "@/lib/core/egress/list/read-list";
import { AppError, type ErrorCode, isAppError } from "@/lib/core/errors";
import { ToolSet } from "@/lib/core/policy/tool-patterns";
import {
  type ImportList,
  type ImportReport,
  ImportStatus,
  type NotDestination,
} from "@/lib/core/schema/egress";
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

function withEgress(policy: Policy, changes: Policy["egress"]): Policy {
  return { ...policy, egress: { ...policy.egress, ...changes } };
}

/** Works a change out from the newest version, and again if someone else saves in that very moment. */
function editPolicy(
  { runtime, actor }: Editor,
  change: (current: PolicyVersion) => Policy,
): Promise<PolicyVersion> {
  return retry(
    async () => {
      const current = await currentPolicy(runtime);
      return savePolicy(runtime, actor, { policy: change(current), basedOn: current.version });
    },
    {
      retries: 8,
      minTimeout: 5,
      randomize: true,
      shouldRetry: ({ error }) => isAppError(error) && error.code === "stale_version",
    },
  );
}

function editEgress(
  editor: Editor,
  change: (current: PolicyVersion) => Policy["egress"],
): Promise<PolicyVersion> {
  return editPolicy(editor, (current) => withEgress(current.policy, change(current)));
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

export function markNotDestination(
  editor: Editor,
  { tool: name, path }: NotDestination,
): Promise<PolicyVersion> {
  return editPolicy(editor, ({ policy }) => {
    const tool = Object.hasOwn(policy.tools, name) ? policy.tools[name] : undefined;
    if (!tool) {
      const pattern = new ToolSet(Object.keys(policy.tools)).find(name);
      const message = pattern
        ? `The policy has this tool only through “${pattern}”, which covers other tools too. Change that entry under Policy.`
        : `The policy has no tool “${name}”.`;
      throw refuse("tool", message);
    }
    if (tool.destinations?.some((rule) => rule.path === path))
      throw refuse("path", "The tool names this argument as a destination. Change that under Policy.");
    const not_destinations = [...new Set(tool.not_destinations).add(path)];
    return { ...policy, tools: { ...policy.tools, [name]: { ...tool, not_destinations } } };
  });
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
      ? await savePolicy(editor.runtime, editor.actor, {
          policy: withEgress(current.policy, {
            allow: [...added, ...without(entriesOf(current), [...added, ...replaced])],
          }),
          basedOn: current.version,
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
