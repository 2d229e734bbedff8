import { clsx } from "clsx";
import { type ReactNode, useEffect, useRef } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { InnerValue, TraceRow } from "@/lib/core/schema/trace";
import type { ArgumentField, Look } from "./argument-form";
import { useGuide } from "./guide";
import { ExactValue, type Layer } from "./marked-text";
import { OriginBadges } from "./origin-badges";
import { Paged } from "./pager";

const MONO = "font-mono text-[0.8125rem]";
const LOOK_CLASSES: Record<Look, string> = {
  line: MONO,
  plain: MONO,
  subject: "font-semibold",
  prose: "leading-6",
  amount: "text-2xl font-semibold tabular-nums",
  command: `${MONO} rounded-md border-l-2 border-l-ink bg-sunken px-3 py-2`,
  diff: `${MONO} rounded-md border bg-canvas px-3 py-2`,
};

function underlay(ranges: Layer["ranges"], className: string): Layer {
  return { ranges, wrap: (marked) => <span className={className}>{marked}</span> };
}

function diffLayers(text: string): Layer[] {
  const lines = (pattern: RegExp): Layer["ranges"] =>
    Array.from(text.matchAll(pattern), ({ 0: line, index }) => ({ start: index, end: index + line.length }));
  return [
    underlay(lines(/(?<=^|\n)\+[^\n]*/g), "bg-success-soft py-0.5 text-success"),
    underlay(lines(/(?<=^|\n)-[^\n]*/g), "bg-danger-soft py-0.5 text-danger"),
    underlay(lines(/(?<=^|\n)@@[^\n]*/g), "text-accent"),
  ];
}

function valueLayers(values: InnerValue[]): Layer[] {
  const from = (...origins: InnerValue["origin"][]): InnerValue[] =>
    values.filter(({ origin }) => origins.includes(origin));
  return [
    underlay(from("untrusted", "mixed"), "rounded-sm bg-mark text-ink"),
    underlay(from("trusted"), "rounded-sm bg-success-soft text-success"),
    underlay(from("model", "host"), "rounded-sm bg-sunken underline decoration-dotted underline-offset-4"),
  ];
}

/** Each once, and those that deserve a look first. */
function InnerValues({ values }: { values: InnerValue[] }): ReactNode {
  const concern = ({ listed, origin }: InnerValue): number =>
    (origin === "trusted" ? 0 : 2) + (listed === false ? 1 : 0);
  const distinct = [...new Map(values.map((value) => [value.text, value])).values()];
  return (
    <Paged items={distinct.sort((first, second) => concern(second) - concern(first))} size={6} unit="values">
      {(shown) => (
        <ul aria-label="Links, addresses and numbers in this text">
          {shown.map((value) => (
            <li key={value.start} className="flex flex-wrap items-center justify-between gap-x-3 py-0.5">
              <div className="min-w-0 font-mono text-xs">
                <ExactValue text={value.text} />
              </div>
              <OriginBadges traced={value} listed={value.listed} />
            </li>
          ))}
        </ul>
      )}
    </Paged>
  );
}

export function ArgumentRow(props: { field: ArgumentField; row?: TraceRow; listed?: boolean }): ReactNode {
  const { field, row, listed } = props;
  const { argument } = useGuide();
  const request = argument?.path === field.pointer ? argument : undefined;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!request) return;
    element.current?.scrollIntoView({ block: "start" });
    element.current?.focus({ preventScroll: true });
  }, [request]);

  const isText = typeof field.value === "string" && field.value !== "";
  const text = isText ? String(field.value) : JSON.stringify(field.value);
  const whole = row?.values?.find((value) => value.text === text.trim());
  const inner = row?.values?.filter((value) => value !== whole) ?? [];
  const layers = [...(field.look === "diff" ? diffLayers(text) : []), ...valueLayers(inner)];
  return (
    <div
      ref={element}
      tabIndex={-1}
      className={clsx(
        "scroll-mt-24 px-4 pt-1.5 pb-2.5 -outline-offset-2",
        request && "outline-2 outline-accent",
      )}
    >
      <dt className="flex flex-wrap items-center gap-x-1.5">
        <code className="mr-auto text-xs text-muted wrap-anywhere">
          <OutsideText>{field.label}</OutsideText>
        </code>
        <OriginBadges traced={row} listed={listed ?? whole?.listed} />
      </dt>
      <dd className={clsx("mt-0.5", LOOK_CLASSES[field.look], !isText && "text-accent")}>
        <ExactValue text={text} layers={layers} />
      </dd>
      {inner.length > 0 && (
        <dd className="mt-2 border-l-2 pl-3">
          <InnerValues values={inner} />
        </dd>
      )}
    </div>
  );
}
