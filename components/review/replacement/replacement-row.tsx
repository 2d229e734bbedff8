import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { ExactText, OutsideText } from "@/components/ui/outside-text";
import { scalarText } from "@/lib/core/json/exact-json";
import type { Replacement } from "../argument-form";
import { type Findings, InnerValues, SOUGHT, useArgument, valueLayers } from "../argument-row";
import { type Layer, MarkedText } from "../marked-text";
import { OriginBadges } from "../origin-badges";
import { Paged } from "../pager";
import type { DiffRow } from "./compare";
import { ShowUnchanged, useFoldedLines } from "./folded-lines";

const ROWS_A_PAGE = 120;
/** A text of up to this many rows is shown whole. */
const UNFOLDED_ROWS = 12;
/** A small change is the easiest to miss, so it gets the strongest mark. */
const SMALL_CHANGE = 12;
const STRONG = "px-px font-bold text-surface *:text-inherit **:[[title]]:text-danger";
const LOOKS = {
  same: { sign: "", Tag: "span", row: "text-muted", signs: "", small: "", large: "" },
  removed: {
    sign: "−",
    Tag: "del",
    row: "bg-danger-soft",
    signs: "text-danger",
    small: `${STRONG} bg-danger`,
    large: "bg-danger/25",
  },
  added: {
    sign: "+",
    Tag: "ins",
    row: "bg-success-soft",
    signs: "text-success",
    small: `${STRONG} bg-success`,
    large: "bg-success/25",
  },
} as const;

export function Line({ row, text, layers }: { row: DiffRow; text: string; layers: Layer[] }): ReactNode {
  const { sign, Tag, ...look } = LOOKS[row.kind];
  const whole = text.slice(row.start, row.end);
  const ending = /\r?\n$/.exec(whole)?.[0] ?? "";
  const end = row.end - ending.length;
  const endingSigns = ending.length > 1 ? <small>CRLF</small> : "↵";
  const markOf = (length: number): string =>
    clsx("rounded-xs py-0.5 no-underline", length <= SMALL_CHANGE ? look.small : look.large);
  const endingMark = ending ? row.marks.find((mark) => mark.end > end) : undefined;
  const trailing = { start: row.start + whole.replace(/\r?\n$/, "").trimEnd().length, end };
  const differences: Layer = {
    ranges: row.marks,
    wrap: (_, marked) => (
      <Tag className={markOf(marked.length)}>
        <ExactText>{marked}</ExactText>
      </Tag>
    ),
  };
  const spacing: Layer = { ranges: [trailing], wrap: (_, spaces) => <ExactText>{spaces}</ExactText> };
  return (
    <div data-line={row.kind} className={clsx("flex", look.row)}>
      <span className={clsx("w-6 shrink-0 text-center font-bold select-none", look.signs)}>
        {row.continuesLine ? "⋯" : sign}
      </span>
      <div className="min-h-5 min-w-0 pr-2 whitespace-break-spaces wrap-anywhere">
        <MarkedText
          text={text}
          shown={{ start: row.start, end }}
          layers={[differences, ...layers, spacing]}
        />
        {endingMark ? (
          <Tag className={markOf(endingMark.end - endingMark.start)}>{endingSigns}</Tag>
        ) : (
          ending.length > 1 && <span className="pl-1 text-muted">{endingSigns}</span>
        )}
      </div>
    </div>
  );
}

type Shown = ReturnType<typeof useArgument>;

function Side({ kind, label, shown }: { kind: "removed" | "added"; label: string; shown: Shown }): ReactNode {
  return (
    <div
      ref={shown.element}
      tabIndex={-1}
      className={clsx("flex scroll-mt-24 flex-wrap items-center gap-x-1.5", shown.isSought && SOUGHT)}
    >
      <code className="mr-auto text-xs text-muted wrap-anywhere">
        <b className={LOOKS[kind].signs}>{LOOKS[kind].sign}</b> <OutsideText>{label}</OutsideText>
        {!shown.isText && <i className="font-sans"> is empty</i>}
      </code>
      <OriginBadges {...shown.badges} />
    </div>
  );
}

/** An old text and the new one that replaces it, as a diff. */
export function ReplacementRow(props: { replacement: Replacement; findings: Findings }): ReactNode {
  const { old, next, everywhere } = props.replacement;
  const before = useArgument({ field: old, ...props.findings.about(old) });
  const after = useArgument({ field: next, ...props.findings.about(next) });
  const [oldText, nextText] = [scalarText(old.value), scalarText(next.value)];
  const { items, frame, unfold } = useFoldedLines(oldText, nextText, UNFOLDED_ROWS);
  const [oldLayers, nextLayers] = [valueLayers(before.inner), valueLayers(after.inner)];
  const inner = [...before.inner, ...after.inner];
  return (
    <div ref={frame} className="px-4 pt-1.5 pb-3">
      <dt>
        <Side kind="removed" label={old.label} shown={before} />
        <Side kind="added" label={next.label} shown={after} />
      </dt>
      {(everywhere || oldText === nextText) && (
        <dd className="my-1 flex flex-wrap items-center gap-x-2 gap-y-1 text-xs text-muted">
          {oldText === nextText && <Badge>Both texts are the same</Badge>}
          {everywhere && (
            <>
              <Badge tone={everywhere.value ? "warning" : "neutral"}>
                {everywhere.value ? "Replaces every occurrence" : "Replaces one occurrence"}
              </Badge>
              <code className="wrap-anywhere">
                <OutsideText>{`${everywhere.label}: ${everywhere.text}`}</OutsideText>
              </code>
            </>
          )}
        </dd>
      )}
      <dd className="mt-1.5 overflow-clip rounded-md border bg-canvas font-mono text-[0.8125rem] has-[>:only-child:empty]:hidden">
        <Paged items={items} size={ROWS_A_PAGE} unit="lines">
          {(shown) =>
            shown.map((item) =>
              "hidden" in item ? (
                <ShowUnchanged key={item.start} hidden={item.hidden} unfold={unfold} />
              ) : (
                <Line
                  key={`${item.kind} ${item.start}`}
                  row={item}
                  text={item.kind === "removed" ? oldText : nextText}
                  layers={item.kind === "removed" ? oldLayers : nextLayers}
                />
              ),
            )
          }
        </Paged>
      </dd>
      {inner.length > 0 && (
        <dd className="mt-2 border-l-2 pl-3">
          <InnerValues values={inner} />
        </dd>
      )}
    </div>
  );
}
