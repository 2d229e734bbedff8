// Which values of a call are a reviewer's and not the agent's.
import { leavesOf } from "@/lib/core/json/leaves";
import type { Located } from "@/lib/core/json/pointer";
import type { CallEdit } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { TraceRow, Warning } from "@/lib/core/schema/trace";

/** Without its place in any list: removing the first recipient must not make the second one the editor's. */
function identityOf({ path, value }: Located): string {
  return JSON.stringify([path.replace(/\/\d+(?=\/|$)/g, "/*"), value]);
}

interface Versions {
  submitted: JsonObject;
  before: JsonObject;
  after: JsonObject;
}

function editorsByPath(edits: CallEdit[]): Map<string, CallEdit["person"]> {
  return new Map(edits.flatMap(({ person, paths }) => paths.map((path) => [path, person] as const)));
}

/** The edits after one more. A value stays its author's for as long as it stands. */
export function withEdit(
  earlier: CallEdit[],
  editor: CallEdit["person"],
  { submitted, before, after }: Versions,
): CallEdit[] {
  const agents = new Set(leavesOf(submitted).map(identityOf));
  const editors = editorsByPath(earlier);
  const authors = new Map(leavesOf(before).map((leaf) => [identityOf(leaf), editors.get(leaf.path)]));
  const written = Map.groupBy(
    leavesOf(after).filter((leaf) => !agents.has(identityOf(leaf))),
    (leaf) => (authors.get(identityOf(leaf)) ?? editor).id,
  );
  return [...earlier.map(({ person }) => person).filter(({ id }) => id !== editor.id), editor].map(
    (person) => ({
      person,
      paths: written.get(person.id)?.map(({ path }) => path) ?? [],
    }),
  );
}

export function attributeTrace(trace: TraceRow[], edits: CallEdit[]): TraceRow[] {
  const editors = editorsByPath(edits);
  return trace.map((row) =>
    editors.has(row.path) ? { ...row, edited_by: editors.get(row.path)?.name } : row,
  );
}

/** No warning is dropped: an edited text may still hold what the agent put there. */
export function attributeWarnings(warnings: Warning[], edits: CallEdit[]): Warning[] {
  const editors = editorsByPath(edits);
  return warnings.map((warning) => {
    const editor = editors.get(warning.path ?? "");
    if (!editor) return warning;
    const message =
      warning.code === "found_nowhere"
        ? "It holds an address that is not in the user's request or in any untrusted source."
        : warning.message;
    return { ...warning, message: `${editor.name} edited this argument. ${message}` };
  });
}
