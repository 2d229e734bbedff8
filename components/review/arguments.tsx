import { Pencil } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { describeEdits } from "@/components/calls/describe-edits";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { stringifyExact } from "@/lib/core/json/exact-json";
import type { Call, Review } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import { type ArgumentBlock, type ArgumentField, argumentBlocks } from "./argument-form";
import { ArgumentRow, type Findings } from "./argument-row";
import { ArgumentTable } from "./argument-table";
import { GuessedDestinations } from "./guessed-destinations";
import { useGuide } from "./guide";
import { ExactValue } from "./marked-text";
import { Paged } from "./pager";
import { ReplacementRow } from "./replacement/replacement-row";
import { useKeys } from "./use-keys";

const ARGUMENTS_A_PAGE = 40;

function RawJson({ args, name }: { args: JsonObject; name?: string }): ReactNode {
  const text = useMemo(() => stringifyExact(args, 2), [args]);
  return (
    <div className="px-4 py-3 font-mono text-[0.8125rem]">
      <ExactValue text={text} name={name} />
    </div>
  );
}

/** An unlisted destination, a listed one, and anything else. */
const RANKS = [false, true, undefined];

function findingsOf(trace: Call["trace"], destinations: Review["destinations"]): Findings {
  const rows = new Map(trace?.map((row) => [row.path, row]));
  // One string can hold several addresses, and is listed only if all of them are.
  const listings = new Map<string, boolean>();
  for (const { path, listed } of destinations) listings.set(path, listed && (listings.get(path) ?? true));
  const sure = new Set(destinations.flatMap(({ path, listed, guessed }) => (listed || guessed ? [] : path)));
  return {
    about({ pointer }) {
      const listed = listings.get(pointer);
      return { row: rows.get(pointer), listed, guessed: listed === false && !sure.has(pointer) };
    },
    destinationsFirst(items, fieldsOf) {
      const rankOf = (fields: ArgumentField[]): number =>
        fields.reduce(
          (rank, { pointer }) => Math.min(rank, RANKS.indexOf(listings.get(pointer))),
          RANKS.length,
        );
      const ranked = items.map((item) => ({ item, rank: rankOf(fieldsOf(item)) }));
      return ranked.sort((first, second) => first.rank - second.rank).map(({ item }) => item);
    },
  };
}

function ArgumentList({ call: { args, trace }, destinations }: Review): ReactNode {
  const { argument } = useGuide();
  const findings = useMemo(() => findingsOf(trace, destinations), [trace, destinations]);
  const blocks = useMemo(() => {
    const all = argumentBlocks(args);
    return all.length > ARGUMENTS_A_PAGE ? findings.destinationsFirst(all, ({ fields }) => fields) : all;
  }, [args, findings]);
  if (blocks.length === 0) return <p className="px-4 py-3 text-muted">This call has no arguments.</p>;

  const list = (shown: ArgumentBlock[]): ReactNode =>
    shown.length > 0 && (
      <dl className="divide-y">
        {shown.map(({ fields: [field], table, replacement }) =>
          replacement ? (
            <ReplacementRow key={field.pointer} replacement={replacement} findings={findings} />
          ) : table ? (
            <ArgumentTable key={field.pointer} table={table} findings={findings} />
          ) : (
            <ArgumentRow key={field.pointer} field={field} {...findings.about(field)} />
          ),
        )}
      </dl>
    );
  const at = blocks.findIndex(({ fields }) => fields.some(({ pointer }) => pointer === argument?.path));
  const target = at < 0 ? undefined : { at, request: argument };
  // A plain row tells by its own name that it has not been shown. An empty one has no height to tell by.
  const isPlain = ({ fields, table, replacement }: ArgumentBlock): boolean =>
    !table && !replacement && fields[0].text !== "";
  const weight = blocks.every(isPlain) ? undefined : "call";
  return (
    <Paged items={blocks} size={ARGUMENTS_A_PAGE} unit="arguments" weight={weight} target={target}>
      {(shown) => {
        const extras = blocks.length > ARGUMENTS_A_PAGE ? [] : shown.filter(({ fields }) => fields[0].extra);
        return (
          <>
            {list(shown.filter((block) => !extras.includes(block)))}
            {extras.length > 0 && (
              <h3 className="border-y bg-sunken px-4 py-1.5 text-xs font-medium">Also in this call</h3>
            )}
            {list(extras)}
          </>
        );
      }}
    </Paged>
  );
}

function moveAmongOrigins(step: 1 | -1): void {
  const origins = [...document.querySelectorAll<HTMLElement>("[data-origin]")];
  const at = origins.findIndex((origin) => origin.matches(":focus"));
  origins.at(at < 0 ? Math.min(step, 0) : (at + step) % origins.length)?.focus();
}

export function Arguments({ review }: { review: Review }): ReactNode {
  const { argument } = useGuide();
  // Being led to an argument brings the form back.
  const [rawSince, setRawSince] = useState<typeof argument | null>(null);
  const raw = rawSince === argument;
  const toggle = (): void => setRawSince(raw ? null : argument);
  useKeys({ v: toggle, j: () => moveAmongOrigins(1), k: () => moveAmongOrigins(-1) });
  return (
    <Section
      title="Arguments"
      aside={
        <Button variant="ghost" size="small" className="-my-1 -mr-2 text-xs" onClick={toggle}>
          {raw ? "Show as form" : "Show as JSON"}
        </Button>
      }
    >
      <Card className="@container">
        {raw ? <RawJson args={review.call.args} name="the arguments" /> : <ArgumentList {...review} />}
      </Card>
      <GuessedDestinations {...review} />
      {review.submitted_args && (
        <Card>
          <details>
            <summary className="flex list-none items-center gap-2 px-4 py-2.5 -outline-offset-2">
              <Pencil className="text-accent" />
              <span>
                <OutsideText>{describeEdits(review.call, review.edits)}</OutsideText>{" "}
                <span className="link">Show what the agent submitted</span>
              </span>
            </summary>
            <RawJson args={review.submitted_args} />
          </details>
        </Card>
      )}
    </Section>
  );
}
