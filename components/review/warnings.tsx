import { clsx } from "clsx";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { Call } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import type { Span, Warning } from "@/lib/core/schema/trace";
import { useGuide } from "./guide";
import { Paged } from "./pager";
import { useUnseen } from "./unseen";
import { scrollWithin } from "./use-reading";

const SHOWN_AT_FIRST = 2;

interface Finding {
  message: string;
  path?: string;
  spans: Span[];
}

/** One finding for each sentence, with every passage that it is about. */
function merge(warnings: Warning[] = []): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { message, path, span } of warnings) {
    const finding = findings.get(message) ?? { message, path, spans: [] };
    if (span) finding.spans.push(span);
    findings.set(message, finding);
  }
  return [...findings.values()];
}

function WayThere({ path, spans }: Finding): ReactNode {
  const { showPassages, showArgument } = useGuide();
  if (spans.length === 0 && !path) return null;
  return (
    <button
      type="button"
      className="link text-xs whitespace-nowrap"
      onClick={(event) =>
        spans.length > 0 ? showPassages(spans, event.currentTarget) : showArgument(path ?? "")
      }
    >
      {spans.length > 0 ? "Show passage" : "Show argument"}
    </button>
  );
}

/** Two at first, and one on a phone: the evidence itself must stay on the first screen. */
export function Warnings({ warnings, risk }: Call): ReactNode {
  const findings = useMemo(() => merge(warnings), [warnings]);
  const [all, setAll] = useState(false);
  const list = useRef<HTMLDivElement>(null);
  useUnseen(list, !all && findings.length > 1, (element) => {
    const folded =
      findings.length - [...element.querySelectorAll("li")].filter((item) => item.checkVisibility()).length;
    const show = (): void => {
      setAll(true);
      scrollWithin(element, 0);
    };
    return folded > 0 ? { label: counted(folded, "more warning"), show } : undefined;
  });
  if (findings.length === 0) return null;
  return (
    <Notice tone={risk === "high" ? "danger" : "warning"}>
      <div className="flex items-start gap-x-4 max-sm:flex-col">
        <div ref={list} className="min-w-0 flex-1">
          <Paged
            key={String(all)}
            items={all ? findings : findings.slice(0, SHOWN_AT_FIRST)}
            size={20}
            unit="warnings"
          >
            {(shown) => (
              <ul aria-label="Warnings" className="flex flex-col gap-1">
                {shown.map((finding) => (
                  <li key={finding.message} className={clsx(!all && "max-sm:not-first:hidden")}>
                    <OutsideText>{finding.message}</OutsideText> <WayThere {...finding} />
                  </li>
                ))}
              </ul>
            )}
          </Paged>
        </div>
        {findings.length > 1 && (
          <button
            type="button"
            aria-expanded={all}
            className={clsx("link -mb-1 min-h-6 text-xs", findings.length <= SHOWN_AT_FIRST && "sm:hidden")}
            onClick={() => setAll(!all)}
          >
            {all ? "Fewer warnings" : `All ${findings.length} warnings`}
          </button>
        )}
      </div>
    </Notice>
  );
}
