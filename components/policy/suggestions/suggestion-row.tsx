import { clsx } from "clsx";
import { ChevronRight, Eye, Plus, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import { toYaml } from "@/lib/core/json/to-yaml";
import type { CitedCall, Standing, Suggestion } from "@/lib/core/schema/suggestion";
import { additionOf } from "@/lib/core/suggestions/accept";
import {
  describeDefinition,
  describeEvidence,
  describeFree,
  describeGain,
  describeLimit,
  titleOf,
} from "@/lib/core/suggestions/describe";
import { EFFECTS } from "../tools/describe-tool";

const STANDINGS: Record<Standing, string> = {
  approved: "Approved",
  observed: "Observed",
  refused: "Refused",
  undecided: "Not approved",
};

function CallRow({ call }: { call: CitedCall }): ReactNode {
  return (
    <li>
      <Link
        href={`/approvals/${call.id}`}
        prefetch={false}
        className="flex flex-wrap items-center gap-x-2 gap-y-1 px-3 py-1.5 text-xs -outline-offset-2 hover:bg-sunken"
      >
        <span className="min-w-0 basis-full truncate font-mono sm:flex-1 sm:basis-0">
          <OutsideText>{call.excerpt ?? "Holds sensitive data"}</OutsideText>
        </span>
        {call.high_risk && <Badge tone="danger">High risk</Badge>}
        <span className="text-muted">
          {STANDINGS[call.standing]} · <RelativeTime at={call.created_at} />
        </span>
      </Link>
    </li>
  );
}

function Terms({ suggestion }: { suggestion: Suggestion }): ReactNode {
  if (suggestion.kind === "entry") return null;
  if (suggestion.kind === "tool") {
    return (
      <p>
        <OutsideText>{describeDefinition(suggestion.definition)}</OutsideText>
      </p>
    );
  }
  const { bounds, free, limits } = suggestion;
  return (
    <>
      <ul aria-label="Bounds" className="list-disc pl-5 marker:text-muted">
        {bounds.map((bound) => (
          <li key={bound}>
            <OutsideText>{bound}</OutsideText>
          </li>
        ))}
      </ul>
      <p>
        <span className={clsx(free.length > 0 && "font-medium")}>
          <OutsideText>{describeFree(free)}</OutsideText>
        </span>{" "}
        {limits.map((limit) => describeLimit(limit)).join(" ")}
      </p>
    </>
  );
}

function headingOf(suggestion: Suggestion): [name: string, scope: string] {
  const { tool } = suggestion;
  if (suggestion.kind === "tool") return [tool, `for ${suggestion.agent}`];
  if (suggestion.kind === "waiver") return [tool, "runs unasked when:"];
  return [suggestion.entry.match, `for ${tool} by ${suggestion.entry.agent}`];
}

const PANELS = { calls: "Calls", yaml: "YAML" } as const;

export function SuggestionRow({
  suggestion,
  onAdd,
}: {
  suggestion: Suggestion;
  onAdd: () => void;
}): ReactNode {
  const [open, setOpen] = useState<string>();
  const title = titleOf(suggestion);
  const { evidence, cautions } = suggestion;
  const effect = suggestion.kind === "tool" && suggestion.definition?.effect;
  const [name, scope] = headingOf(suggestion);
  return (
    <li aria-label={title} className="flex flex-col gap-1 px-4 py-3 wrap-anywhere">
      <div className="flex items-start gap-3">
        <div className="flex min-h-8 min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
          <h3>
            <span className="font-semibold">
              <OutsideText>{name}</OutsideText>
            </span>{" "}
            <span className="text-muted">
              <OutsideText>{scope}</OutsideText>
            </span>
          </h3>
          {effect && <Badge tone={effect === "read" ? "warning" : "neutral"}>{EFFECTS[effect]}</Badge>}
          {evidence.approved === 0 && evidence.observed > 0 && <Badge icon={Eye}>Observed only</Badge>}
          {evidence.high_risk > 0 && <Badge tone="danger">{evidence.high_risk} high risk</Badge>}
        </div>
        <Button size="small" aria-label={`Add to draft: ${title}`} onClick={onAdd}>
          <Plus />
          <span>
            Add<span className="max-sm:hidden"> to draft</span>
          </span>
        </Button>
      </div>
      <Terms suggestion={suggestion} />
      <p className="text-muted">
        {describeGain(suggestion)} {describeEvidence(suggestion)}
      </p>
      {cautions.length > 0 && (
        <p className="flex gap-1.5 text-muted">
          <TriangleAlert className="mt-[3px] size-3.5 text-warning" />
          <span className="min-w-0">
            <OutsideText>{cautions.join(" ")}</OutsideText>
          </span>
        </p>
      )}
      <div className="-my-1 -ml-2.5 flex">
        {Object.entries(PANELS).map(([panel, label]) => (
          <Button
            key={panel}
            variant="ghost"
            size="small"
            aria-expanded={open === panel}
            onClick={() => setOpen(open === panel ? undefined : panel)}
          >
            <ChevronRight className={clsx("size-3.5", open === panel && "rotate-90")} />
            {label}
          </Button>
        ))}
      </div>
      {open === "calls" && (
        <ul aria-label="Calls" className="mt-1 max-h-72 divide-y overflow-y-auto rounded-lg border">
          {suggestion.calls.map((call) => (
            <CallRow key={call.id} call={call} />
          ))}
        </ul>
      )}
      {open === "yaml" && (
        <pre className="mt-1 rounded-lg border bg-canvas p-3 text-xs leading-5 whitespace-pre-wrap">
          <OutsideText>{toYaml(additionOf(suggestion)).trimEnd()}</OutsideText>
        </pre>
      )}
    </li>
  );
}
