import { Bot, CircleCheck, Globe, Split, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type ArgumentLeaf, argumentLeaves } from "@/components/calls/argument-leaves";
import { Badge, type BadgeProps } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { ExactText, OutsideText } from "@/components/ui/outside-text";
import type { Review } from "@/lib/schema/call";
import type { Origin } from "@/lib/schema/trace";

const ORIGIN_BADGES: Record<Origin, BadgeProps> = {
  trusted: { tone: "success", icon: CircleCheck, children: "From trusted text" },
  untrusted: { tone: "warning", icon: TriangleAlert, children: "From untrusted text" },
  mixed: { tone: "warning", icon: Split, children: "Mixed origin" },
  model: { icon: Bot, children: "Found in no source" },
};

function Value({ value }: Pick<ArgumentLeaf, "value">): ReactNode {
  if (typeof value === "string" && value !== "") return <ExactText>{value}</ExactText>;
  return <span className="text-accent">{JSON.stringify(value)}</span>;
}

function ArgumentList({ call, destinations }: Review): ReactNode {
  const origins = new Map(call.trace?.map(({ path, origin }) => [path, origin]));
  // One string can hold several addresses, and is listed only if all of them are.
  const listings = new Map<string, boolean>();
  for (const { path, listed } of destinations) listings.set(path, listed && (listings.get(path) ?? true));

  const leaves = argumentLeaves(call.args);
  if (leaves.length === 0) return <p className="px-4 py-3 text-muted">This call has no arguments.</p>;
  return (
    <dl className="divide-y">
      {leaves.map(({ pointer, label, value }) => {
        const origin = origins.get(pointer);
        const listed = listings.get(pointer);
        // An address that the user gave is no alarm, and red that is always there stops being seen.
        const unlistedTone = origin === "trusted" ? "neutral" : "danger";
        return (
          <div key={pointer} className="px-4 py-2.5">
            <dt className="flex flex-wrap items-center gap-1.5">
              <code className="mr-auto text-xs text-muted wrap-anywhere">
                <OutsideText>{label}</OutsideText>
              </code>
              {listed !== undefined && (
                <Badge tone={listed ? "success" : unlistedTone} icon={Globe}>
                  {listed ? "Allowlisted" : "Not allowlisted"}
                </Badge>
              )}
              {origin && <Badge {...ORIGIN_BADGES[origin]} />}
            </dt>
            <dd className="mt-1 font-mono text-[0.8125rem] whitespace-break-spaces wrap-anywhere">
              <Value value={value} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

export function Arguments({ review }: { review: Review }): ReactNode {
  const [raw, setRaw] = useState(false);
  return (
    <Section
      title="Arguments"
      aside={
        <Button variant="ghost" size="small" className="-my-1 -mr-2 text-xs" onClick={() => setRaw(!raw)}>
          {raw ? "Show as list" : "Show as JSON"}
        </Button>
      }
    >
      <Card>
        {raw ? (
          <pre className="px-4 py-3 text-[0.8125rem] whitespace-break-spaces wrap-anywhere">
            <OutsideText>{JSON.stringify(review.call.args, null, 2)}</OutsideText>
          </pre>
        ) : (
          <ArgumentList {...review} />
        )}
      </Card>
    </Section>
  );
}
