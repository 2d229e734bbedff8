import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { describeMaker, isLive } from "@/components/keys/key-actions";
import { useViewer } from "@/components/shell/viewer";
import { Loaded } from "@/components/ui/loaded";
import { RelativeTime } from "@/components/ui/time";
import { goesWithOwner, type Key } from "@/lib/core/schema/key";
import type { Account } from "@/lib/core/schema/person";

const KEEP = "keep:";

/** The ids that are ticked among a form's values. */
export function keptKeys(values: object): string[] {
  return Object.keys(values).flatMap((name) => (name.startsWith(KEEP) ? [name.slice(KEEP.length)] : []));
}

function KeyList({
  title,
  hint,
  keys,
  canKeep,
}: {
  title: string;
  hint: string;
  keys: Key[];
  canKeep?: boolean;
}): ReactNode {
  if (keys.length === 0) return null;
  return (
    <fieldset className="min-w-0">
      <legend className="font-medium">{title}</legend>
      <p className="mt-0.5 mb-2 text-xs text-muted">{hint}</p>
      <ul className="max-h-64 divide-y overflow-y-auto rounded-lg border">
        {keys.map((key) => (
          <li key={key.id} className="flex items-center gap-3 px-3 py-2">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p>
                <span className="font-medium">{key.name}</span>{" "}
                <code className="text-xs whitespace-nowrap text-muted">{key.hint}…</code>
              </p>
              <p className="text-xs text-muted">
                {key.last_used_at ? (
                  <>
                    Used <RelativeTime at={key.last_used_at} />
                  </>
                ) : (
                  "Never used"
                )}
                {key.created_by?.type === "key" && ` · Made by ${describeMaker(key)}`}
              </p>
            </div>
            {canKeep && (
              <label className="flex cursor-pointer items-center gap-2 py-2">
                <input
                  type="checkbox"
                  name={KEEP + key.id}
                  aria-label={`Keep ${key.name}`}
                  className="size-4 accent-accent-solid"
                />
                Keep
              </label>
            )}
          </li>
        ))}
      </ul>
    </fieldset>
  );
}

/** What becomes of an admin's keys when they stop being one. The list is live, and a new key arrives unticked. */
export function OwnedKeys({ person }: { person: Account }): ReactNode {
  const isViewer = useViewer().person.id === person.id;
  const goes = (key: Key): boolean => goesWithOwner(key.kind, key.created_by?.type === "key");
  return (
    <Loaded query={useLiveList<Key>("control", "/keys")}>
      {(keys) => {
        // Oldest first, so that a key which is made meanwhile moves no box under the pointer.
        const owned = keys.filter((key) => key.owner?.id === person.id && isLive(key)).reverse();
        return (
          <>
            <KeyList
              title="Keys that will be revoked"
              hint={
                isViewer
                  ? "These are your admin keys and the keys made with them. To keep any, ask another admin to make this change."
                  : "These are their admin keys and the keys made with them. You answer for each one that you keep, and should rotate it: they may have a copy."
              }
              keys={owned.filter(goes)}
              canKeep={!isViewer}
            />
            <KeyList
              title="Keys that keep working"
              hint="These were made in person and have no admin's rights. Rotate them under Keys if a copy may remain."
              keys={owned.filter((key) => !goes(key))}
            />
          </>
        );
      }}
    </Loaded>
  );
}
