import { BookmarkCheck } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { OutsideText } from "@/components/ui/outside-text";
import { childPath, membersOf } from "@/lib/core/json/pointer";
import type { Review } from "@/lib/core/schema/call";
import type { Json } from "@/lib/core/schema/common";
import { ChoiceDialog, type ChoiceProps } from "./choice-dialog";
import { Paged } from "./pager";

const TIME_LIMITS = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "24 hours": 86_400 };

interface Draft {
  uses: string;
  seconds: string;
  free: string[];
}

const FRESH: Draft = { uses: "10", seconds: "3600", free: [] };

interface Freeable {
  pointer: string;
  isDestination: boolean;
}

/** The top arguments, and the members of any object that holds a destination beside other things. */
function freeables(value: Json, holders: Set<string>, parent = ""): Freeable[] {
  return membersOf(value).flatMap(([key, member]) => {
    const pointer = childPath(parent, key);
    const isDestination = holders.has(pointer);
    const isObject = !Array.isArray(member) && membersOf(member).length > 0;
    return isDestination && isObject ? freeables(member, holders, pointer) : [{ pointer, isDestination }];
  });
}

function freeablesOf({ call, destinations }: Review): Freeable[] {
  const holders = destinations.flatMap(({ path }) =>
    path.split("/").map((_, depth, keys) => keys.slice(0, depth + 1).join("/")),
  );
  return freeables(call.args, new Set(holders));
}

function FreeArguments(props: {
  items: Freeable[];
  free: string[];
  onChange: (free: string[]) => void;
}): ReactNode {
  const { items, free, onChange } = props;
  if (items.length === 0) return null;
  return (
    <fieldset className="min-w-0">
      <legend className="font-medium">Arguments that may differ</legend>
      <p className="mb-1.5 text-xs text-muted">
        The agent can put anything in these, and nobody will see it first.
      </p>
      <Paged items={items} size={10} unit="arguments">
        {(shown) =>
          shown.map(({ pointer, isDestination }) => (
            <label key={pointer} className="flex min-h-8 items-center gap-2">
              <input
                type="checkbox"
                className="size-4 shrink-0 accent-accent-solid"
                disabled={isDestination}
                checked={free.includes(pointer)}
                onChange={({ target }) =>
                  onChange(target.checked ? [...free, pointer] : free.filter((other) => other !== pointer))
                }
              />
              <code className="text-[0.8125rem] wrap-anywhere">
                <OutsideText>{pointer.slice(1)}</OutsideText>
              </code>
              {isDestination && <span className="ml-auto text-xs text-muted">A destination stays fixed</span>}
            </label>
          ))
        }
      </Paged>
    </fieldset>
  );
}

export function RememberDialog(props: ChoiceProps): ReactNode {
  const { review } = props;
  const [draft, setDraft] = useState(FRESH);
  const update = (change: Partial<Draft>): void => setDraft({ ...draft, ...change });
  const items = useMemo(() => freeablesOf(review), [review]);
  // An edit may have removed a ticked argument, or put a destination in it.
  const free = draft.free.filter((ticked) =>
    items.some(({ pointer, isDestination }) => pointer === ticked && !isDestination),
  );
  return (
    <ChoiceDialog
      {...props}
      isAvailable={review.can_remember && review.can_approve}
      onDiscard={() => setDraft(FRESH)}
      decision="approve"
      button={{ label: "Remember", icon: BookmarkCheck, key: "r" }}
      title="Approve and remember"
      description="The same call can then run again in this session without a person."
      choose={() => ({
        remember: { max_uses: Number(draft.uses), ttl_seconds: Number(draft.seconds), free },
      })}
    >
      <div className="grid grid-cols-2 gap-3">
        <Field label="Further calls">
          <Input
            name="max_uses"
            type="number"
            required
            min={1}
            max={1000}
            value={draft.uses}
            onChange={({ target }) => update({ uses: target.value })}
          />
        </Field>
        <Field label="Time limit">
          <Select
            name="ttl_seconds"
            value={draft.seconds}
            onChange={({ target }) => update({ seconds: target.value })}
          >
            {Object.entries(TIME_LIMITS).map(([label, seconds]) => (
              <option key={label} value={seconds}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
      </div>
      <FreeArguments items={items} free={free} onChange={(ticked) => update({ free: ticked })} />
    </ChoiceDialog>
  );
}
