import { clsx } from "clsx";
import { Bot, TriangleAlert, User } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { counted } from "@/lib/core/schema/counted";
import type { Part } from "@/lib/core/schema/part";
import type { Trigger } from "@/lib/core/schema/session";
import { currentPassage, type Tour, useGuide } from "./guide";
import { MarkedText, TEXT_WINDOW } from "./marked-text";
import { Paged, usePaging } from "./pager";
import { PartText } from "./part-text";
import { ScrollBox, UnfoldButton } from "./scroll-box";
import { useFolded } from "./use-reading";

const TURNS_AT_FIRST = 2;
const TURNS_A_PAGE = 10;

/** By the `source` of a turn's intent. */
const SPEAKERS: Record<Trigger | "operator", { name: string; title: string }> = {
  user: { name: "User", title: "What the user asked" },
  schedule: { name: "Schedule", title: "What the schedule asked" },
  external: { name: "Someone outside", title: "What someone outside asked" },
  operator: { name: "Operator", title: "What the operator set this agent to do" },
};

function speakerOf({ source }: Part): (typeof SPEAKERS)[Trigger] {
  return SPEAKERS[source as keyof typeof SPEAKERS] ?? SPEAKERS.user;
}

function TrustBadge({ trusted }: Part): ReactNode {
  if (trusted) return null;
  return (
    <Badge tone="warning" icon={TriangleAlert}>
      Untrusted
    </Badge>
  );
}

/** Without highlights: it is the model's text, or one that the sources show with them. */
function PlainMessage({ text, height }: { text: string; height: string }): ReactNode {
  const paging = usePaging(text.length, TEXT_WINDOW);
  return (
    <ScrollBox paging={paging} name="the conversation" height={height} className="pt-1 pb-3">
      <MarkedText text={text} shown={paging} layers={[]} />
    </ScrollBox>
  );
}

const SPEAKER_LINE = "flex items-center gap-1.5 px-4 pt-2.5 text-xs";

function Exchange(props: { part: Part; isLast: boolean; withAgent: boolean }): ReactNode {
  const { part, isLast, withAgent } = props;
  return (
    <>
      {withAgent && part.replying_to && (
        <li className="bg-sunken text-muted">
          <p className={SPEAKER_LINE}>
            <Bot className="size-3.5" />
            <span className="mr-auto font-medium">Agent</span>
            The model's words, which prove nothing
          </p>
          <PlainMessage text={part.replying_to} height={isLast ? "max-h-36 lg:max-h-80" : "max-h-40"} />
        </li>
      )}
      <li className={clsx("scroll-mt-28 scroll-mb-32", isLast && "sm:text-[0.9375rem]")}>
        <p className={SPEAKER_LINE}>
          <User className="size-3.5" />
          <span className="font-medium">{speakerOf(part).name}</span>
          <TrustBadge {...part} />
          <span className="ml-auto text-muted">Turn {part.turn}</span>
        </p>
        {part.trusted || isLast ? (
          <PartText part={part} className="pt-1" />
        ) : (
          <PlainMessage text={part.content} height="max-h-40" />
        )}
      </li>
    </>
  );
}

function Exchanges({ turns }: { turns: Part[] }): ReactNode {
  const { tour } = useGuide();
  const [all, setAll] = useState(false);
  const [served, setServed] = useState<Tour>();
  const last = turns.at(-1);
  const recent = turns.slice(-TURNS_AT_FIRST);
  const earlier = turns.length - recent.length;
  const at = turns.findIndex((part) => part.trusted && currentPassage(tour, part.ref));
  if (tour !== served && at >= 0 && at < earlier) {
    setServed(tour);
    setAll(true);
  }
  const list = (shown: Part[]): ReactNode => (
    <ol className="divide-y">
      {shown.map((part) => (
        <Exchange key={part.ref} part={part} isLast={part === last} withAgent={all || part === last} />
      ))}
    </ol>
  );
  const older = turns.slice(0, -1);
  const canUnfold = earlier > 0 || older.some((part) => part.replying_to);
  const folded = counted(Math.max(1, earlier), "earlier turn");
  const fold = useRef<HTMLDivElement>(null);
  useFolded(fold, canUnfold && !all && { label: folded, isMinor: true, show: () => setAll(true) });
  return (
    <Card>
      {canUnfold && (
        <div ref={fold}>
          <UnfoldButton isOpen={all} className="border-b" onClick={() => setAll(!all)}>
            {all ? "Show only the last turns" : `Show ${folded}`}
          </UnfoldButton>
        </div>
      )}
      {all ? (
        <>
          <Paged
            items={older}
            size={TURNS_A_PAGE}
            unit="earlier turns"
            weight="minor"
            target={
              at < 0 || at === older.length ? { at: older.length, request: undefined } : { at, request: tour }
            }
          >
            {list}
          </Paged>
          <div className="border-t">{list(turns.slice(-1))}</div>
        </>
      ) : (
        list(recent)
      )}
    </Card>
  );
}

export function isConversation(turns: Part[]): boolean {
  return turns.length > 1 || Boolean(turns[0]?.replying_to);
}

/** `turns` are the intents up to the call's own, oldest first. */
export function Conversation({ turns }: { turns: Part[] }): ReactNode {
  const last = turns.at(-1);
  if (!last) return null;
  const isAlone = !isConversation(turns);
  return (
    <Section
      title={isAlone ? speakerOf(last).title : "Conversation"}
      aside={isAlone && <TrustBadge {...last} />}
    >
      {isAlone ? (
        <Card className="scroll-mt-28 scroll-mb-32 sm:text-[0.9375rem]">
          <PartText part={last} />
        </Card>
      ) : (
        <Exchanges turns={turns} />
      )}
      {last.source === "operator" && (
        <p className="text-muted text-sm">
          A standing purpose from the configuration. Countersign did not see what the user typed.
        </p>
      )}
    </Section>
  );
}
