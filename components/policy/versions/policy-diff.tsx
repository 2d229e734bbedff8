import { clsx } from "clsx";
import { type ReactNode, useMemo, useState } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { type DiffLine, diffYaml, type Hunk } from "@/lib/core/json/diff-yaml";
import { describeChanges } from "@/lib/core/policy/describe-changes";
import type { Policy } from "@/lib/core/schema/policy";

const LINES_AT_A_TIME = 400;
const LINE_CLASSES = {
  "+": "bg-success-soft text-success",
  "-": "bg-danger-soft text-danger",
  " ": "text-muted",
};

function Line({ sign, text }: DiffLine): ReactNode {
  return (
    <div className={clsx("flex px-3 whitespace-pre-wrap", LINE_CLASSES[sign])}>
      <span className="w-4 shrink-0 select-none">{sign}</span>
      <span className="min-w-0 wrap-anywhere">
        <OutsideText>{text}</OutsideText>
      </span>
    </div>
  );
}

function rowsOf(hunks: Hunk[]): (DiffLine | string)[] {
  return hunks.flatMap(({ heading, lines }) => [heading, ...lines]);
}

interface PolicyDiffProps {
  before: Policy;
  after: Policy;
  /** Whether a summary stands above the lines. */
  inWords?: boolean;
}

export function PolicyDiff({ before, after, inWords }: PolicyDiffProps): ReactNode {
  const summary = useMemo(
    () => inWords && describeChanges(before, after).join(" "),
    [before, after, inWords],
  );
  const rows = useMemo(() => rowsOf(diffYaml(before, after)), [before, after]);
  const [shown, setShown] = useState(LINES_AT_A_TIME);
  if (rows.length === 0) return <p className="text-muted">No differences.</p>;
  const count = (sign: DiffLine["sign"]): string =>
    rows.filter((row) => typeof row !== "string" && row.sign === sign).length.toLocaleString("en");
  return (
    <Card role="group" aria-label="Differences">
      {summary && (
        <p className="px-3 pt-2 wrap-anywhere">
          <OutsideText>{summary}</OutsideText>
        </p>
      )}
      <p className="flex gap-3 px-3 py-2 text-xs font-medium">
        <span className="text-success">{count("+")} added</span>
        <span className="text-danger">{count("-")} removed</span>
      </p>
      <div className="font-mono text-xs/5">
        {rows.slice(0, shown).map((row, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and hold no state
          <div key={index}>
            {typeof row === "string" ? (
              <div className={clsx("border-t wrap-anywhere", row && "bg-sunken px-3 py-0.5 text-muted")}>
                <OutsideText>{row}</OutsideText>
              </div>
            ) : (
              <Line {...row} />
            )}
          </div>
        ))}
      </div>
      {rows.length > shown && (
        <Button variant="ghost" className="w-full" onClick={() => setShown(shown * 4)}>
          Show more of the {(rows.length - shown).toLocaleString("en")} remaining lines
        </Button>
      )}
    </Card>
  );
}
