import { clsx } from "clsx";
import { CircleCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { TONE_CLASSES } from "@/components/ui/tone";
import type { Call } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import type { Part } from "@/lib/core/schema/part";
import { partName, toneOf } from "./describe-part";
import { useGuide } from "./guide";
import { byRelevance } from "./sources";

const NAMED_SOURCES = 3;
const NODE = "flex h-7 min-w-0 items-center gap-1.5 rounded-md px-2 text-xs font-medium";
const ROW = 36;
const STROKES = { success: "stroke-success", accent: "stroke-accent", warning: "stroke-warning stroke-2" };

/** Curves between the middle of one side and each row of the other. */
function Edges({ styles, fan }: { styles: string[]; fan: "out" | "in" }): ReactNode {
  const height = styles.length * ROW;
  const edges = styles.map((style, row) => {
    const ends = [height / 2, (row + 0.5) * ROW];
    const [from, to] = fan === "out" ? ends : ends.reverse();
    return { style, path: `M0 ${from}C14 ${from} 12 ${to} 27 ${to}m-4 -3l4 3l-4 3` };
  });
  return (
    <svg aria-hidden="true" width={28} height={height} className="fill-none">
      {edges.map(({ style, path }) => (
        <path key={path} d={path} className={style} />
      ))}
    </svg>
  );
}

function SourceNode({ part }: { part: Part }): ReactNode {
  const { highlights, showPassages } = useGuide();
  const { matches = [], evidence = [] } = highlights.get(part.ref) ?? {};
  const Icon = part.trusted ? CircleCheck : TriangleAlert;
  return (
    <button
      type="button"
      className={clsx(NODE, TONE_CLASSES[toneOf(part)])}
      onClick={(event) => showPassages(evidence.length > 0 ? evidence : matches, event.currentTarget)}
    >
      <Icon className="size-3" />
      <span className="sr-only">{part.trusted ? "Trusted:" : "Untrusted:"}</span>
      <span className="truncate">
        <OutsideText>{partName(part)}</OutsideText>
      </span>
    </button>
  );
}

/** The request, the sources that left a trace in the arguments, and the call. */
export function FlowGraph({ call, sources }: { call: Call; sources: Part[] }): ReactNode {
  const { highlights } = useGuide();
  if (sources.length === 0) return null;
  const used = sources.filter(({ ref }) => highlights.has(ref));
  const named = byRelevance(used, highlights).slice(0, NAMED_SOURCES);
  const others = sources.length - named.length;
  const styles = named.map((part) => STROKES[toneOf(part)]);
  if (others > 0) styles.push(used.length > named.length ? "stroke-muted" : "stroke-line-strong");
  return (
    <Section title="How it came about">
      <Card className="grid grid-cols-[auto_auto_minmax(0,1fr)_auto_fit-content(30%)] items-center px-4 py-2">
        <p className={clsx(NODE, "border border-line-strong")}>Request</p>
        <Edges fan="out" styles={styles.map(() => "stroke-line-strong")} />
        <div className="flex flex-col gap-2">
          {named.map((part) => (
            <SourceNode key={part.ref} part={part} />
          ))}
          {others > 0 && (
            <p className={clsx(NODE, TONE_CLASSES.neutral)}>
              <span className="truncate">
                {counted(others, named.length > 0 ? "other source" : "source")}
                {used.length === named.length && ", no match"}
              </span>
            </p>
          )}
        </div>
        <Edges fan="in" styles={styles} />
        <p className={clsx(NODE, "border border-line-strong")}>
          <span className="truncate">
            <OutsideText>{call.tool}</OutsideText>
          </span>
        </p>
      </Card>
    </Section>
  );
}
