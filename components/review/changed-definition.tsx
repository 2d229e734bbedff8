import { clsx } from "clsx";
import { type ReactNode, useMemo } from "react";
import { Card, Section } from "@/components/ui/card";
import type { DefinitionChange } from "@/lib/core/schema/call";
import type { Part } from "@/lib/core/schema/part";
import { Paged } from "./pager";
import type { DiffRow } from "./replacement/compare";
import { ShowUnchanged, useFoldedLines } from "./replacement/folded-lines";
import { Line } from "./replacement/replacement-row";

const UNFOLDED_ROWS = 20;
const PAIRS_A_PAGE = 120;
const COLUMNS = "grid md:grid-cols-2 md:divide-x";

type Fold = { start: number; hidden: number };
type Pair = { old?: DiffRow; next?: DiffRow };

/** Each run of removed lines beside the added lines that follow it. An unchanged line stands on both sides. */
function paired(items: (DiffRow | Fold)[]): (Pair | Fold)[] {
  const pairs: (Pair | Fold)[] = [];
  let unmatched: Pair[] = [];
  for (const item of items) {
    if ("hidden" in item || item.kind === "same") {
      unmatched = [];
      pairs.push("hidden" in item ? item : { old: item, next: item });
    } else if (item.kind === "removed") {
      const pair = { old: item };
      unmatched.push(pair);
      pairs.push(pair);
    } else {
      const pair = unmatched.shift();
      if (pair) pair.next = item;
      else pairs.push({ next: item });
    }
  }
  return pairs;
}

function PairOfLines({ old, next, before, after }: Pair & { before: string; after: string }): ReactNode {
  const isSame = old === next;
  return (
    <div className={COLUMNS}>
      <div className={clsx("grid min-w-0", (isSame || !old) && "max-md:hidden")} aria-hidden={isSame}>
        {old && <Line row={old} text={isSame ? after : before} layers={[]} />}
      </div>
      <div className="grid min-w-0">{next && <Line row={next} text={after} layers={[]} />}</div>
    </div>
  );
}

function Comparison({
  before,
  after,
  oldLabel,
}: {
  before: string;
  after: string;
  oldLabel: string;
}): ReactNode {
  const { items: lines, frame, unfold } = useFoldedLines(before, after, UNFOLDED_ROWS);
  const items = useMemo(() => paired(lines), [lines]);
  return (
    <div ref={frame} className="border-b">
      <div className="flex flex-wrap gap-x-3 border-b py-1.5 text-xs font-medium *:pl-2 md:grid md:grid-cols-2 md:gap-0">
        <span>
          <b className="pr-2 text-danger">−</b>
          {oldLabel}
        </span>
        <span>
          <b className="pr-2 text-success">+</b>Now
        </span>
      </div>
      <div className="bg-canvas font-mono text-[0.8125rem]">
        <Paged items={items} size={PAIRS_A_PAGE} unit="lines">
          {(shown) =>
            shown.map((item) =>
              "hidden" in item ? (
                <ShowUnchanged key={item.start} hidden={item.hidden} unfold={unfold} />
              ) : (
                <PairOfLines
                  key={`${item.old?.kind} ${item.old?.start} ${item.next?.start}`}
                  {...item}
                  before={before}
                  after={after}
                />
              ),
            )
          }
        </Paged>
      </div>
    </div>
  );
}

function oldLabelOf({ before, is_partial, is_pinned }: DefinitionChange): string {
  if (before === null) return "The earlier text was not kept";
  if (is_partial) return "The policy's description; the rest was not kept";
  return is_pinned ? "As an admin accepted it" : "As it was first seen";
}

/** What a tool's server said of it and says now: side by side, or line under line on a phone. */
export function ChangedDefinition({ change, parts }: { change: DefinitionChange; parts: Part[] }): ReactNode {
  const after = parts.find(({ ref }) => ref === change.after_ref)?.content;
  return (
    <Section
      title="Changed definition"
      aside={<p className="text-xs text-muted">The server's words, unchecked</p>}
    >
      <Card className="overflow-clip">
        {after === undefined ? (
          <p className="border-b px-4 py-2.5">The call did not bring the new text, so it cannot be shown.</p>
        ) : (
          <Comparison before={change.before ?? ""} after={after} oldLabel={oldLabelOf(change)} />
        )}
        <p className="px-4 py-2.5 text-xs text-muted">
          Approving runs this one call on the tool as it is now, and does not accept the change: the next call
          is held too. To accept it, an admin runs{" "}
          <code className="whitespace-nowrap">countersign mcp import</code> into the policy and saves that.
        </p>
      </Card>
    </Section>
  );
}
