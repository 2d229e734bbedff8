import { clsx } from "clsx";
import { type ComponentProps, type ReactNode, type RefObject, useEffect, useRef } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import { shortValue } from "@/lib/core/policy/headline";
import { formatAmount, isMoneyName } from "@/lib/core/schema/amount";
import type { InnerValue, TraceRow } from "@/lib/core/schema/trace";
import type { ArgumentField, Look } from "./argument-form";
import { useGuide } from "./guide";
import { ExactValue, type Layer } from "./marked-text";
import { OriginBadges, turnOf } from "./origin-badges";
import { Paged } from "./pager";

/** A value up to this length shares its line with its name and origin, where there is room. */
const LINE_LENGTH = 24;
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

export function valueLayers(values: InnerValue[]): Layer[] {
  const from = (...origins: InnerValue["origin"][]): InnerValue[] =>
    values.filter((value) => origins.includes(turnOf(value) ? "trusted" : value.origin));
  return [
    underlay(from("untrusted", "mixed"), "rounded-sm bg-mark text-ink"),
    underlay(from("trusted"), "rounded-sm bg-success-soft text-success"),
    underlay(from("host"), "rounded-sm bg-accent-soft text-accent"),
    underlay(from("model"), "rounded-sm bg-sunken underline decoration-dotted underline-offset-4"),
  ];
}

/** Each once, and those that deserve a look first. */
export function InnerValues({ values }: { values: InnerValue[] }): ReactNode {
  const concern = ({ listed, origin }: InnerValue): number =>
    (origin === "trusted" ? 0 : 2) + (listed === false ? 1 : 0);
  const distinct = [...new Map(values.map((value) => [value.text, value])).values()];
  return (
    <Paged
      items={distinct.sort((first, second) => concern(second) - concern(first))}
      size={6}
      unit="links and numbers"
    >
      {(shown) => (
        <ul aria-label="Links, addresses and numbers in this text">
          {shown.map((value) => (
            <li key={value.text} className="flex flex-wrap items-center justify-between gap-x-3 py-0.5">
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

interface Found {
  row?: TraceRow;
  listed?: boolean;
  /** All that is unlisted in it is only a guess. */
  guessed?: boolean;
}

/** What the gate found out about the arguments. */
export interface Findings {
  about: (field: ArgumentField) => Found;
  /** Unlisted ones before listed ones: padding must not push a destination off the first page. */
  destinationsFirst: <Item>(items: Item[], fieldsOf: (item: Item) => ArgumentField[]) => Item[];
}

type ArgumentProps = Found & { field: ArgumentField };

interface ShownArgument {
  element: RefObject<HTMLDivElement | null>;
  /** Whether the reviewer was led here. */
  isSought: boolean;
  isText: boolean;
  text: string;
  inner: InnerValue[];
  badges: ComponentProps<typeof OriginBadges>;
}

export function useArgument({ field, row, listed, guessed }: ArgumentProps): ShownArgument {
  const { argument } = useGuide();
  const request = argument?.path === field.pointer ? argument : undefined;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!request) return;
    element.current?.scrollIntoView({ block: "start" });
    element.current?.focus({ preventScroll: true });
  }, [request]);

  const { text } = field;
  const isText = text === field.value;
  const whole = row?.values?.find((value) => value.text === text.trim());
  // The digits of an id such as card_4421486 say nothing that the id's own origin does not.
  const isIdDigits = ({ kind, origin, end }: InnerValue): boolean =>
    kind === "number" && end > 0 && (origin === "model" || origin === row?.origin) && /^[\w-]+$/.test(text);
  const inner = row?.values?.filter((value) => value !== whole && !isIdDigits(value)) ?? [];
  const badges = { traced: row && { ...row, text }, listed: listed ?? whole?.listed, guessed };
  const shown =
    typeof field.value === "number" && inner.length === 0 && isMoneyName(field.label)
      ? formatAmount(field.value)
      : text;
  return { element, isSought: request !== undefined, isText, text: shown, inner, badges };
}

export const SOUGHT = "outline-2 outline-accent";

export function ArgumentRow(props: ArgumentProps): ReactNode {
  const { field } = props;
  const { element, isSought, isText, text, inner, badges } = useArgument(props);
  const layers = [...(field.look === "diff" ? diffLayers(text) : []), ...valueLayers(inner)];
  const isLine =
    LOOK_CLASSES[field.look] === MONO &&
    text.length <= LINE_LENGTH &&
    inner.length === 0 &&
    badges.listed === undefined;
  return (
    <div
      ref={element}
      tabIndex={-1}
      className={clsx(
        "scroll-mt-24 px-4 pt-1.5 pb-2.5 -outline-offset-2",
        isLine && "grid-cols-[8.5rem_minmax(0,1fr)_auto] items-center gap-x-3 @md:grid @md:pb-1.5",
        isSought && SOUGHT,
      )}
    >
      <dt
        className={clsx("flex flex-wrap items-center gap-x-1.5", isLine && "@md:contents @md:*:last:order-1")}
      >
        <code className="mr-auto text-xs text-muted wrap-anywhere">
          <OutsideText>{field.label}</OutsideText>
        </code>
        <OriginBadges {...badges} />
      </dt>
      <dd className={clsx("mt-0.5", LOOK_CLASSES[field.look], !isText && "text-accent")}>
        <ExactValue text={text} name={`“${shortValue(field.label).text}”`} layers={layers} />
      </dd>
      {inner.length > 0 && (
        <dd className="mt-2 border-l-2 pl-3">
          <InnerValues values={inner} />
        </dd>
      )}
    </div>
  );
}

export function ArgumentCell(props: ArgumentProps): ReactNode {
  const { element, isSought, isText, text, inner, badges } = useArgument(props);
  return (
    <div ref={element} tabIndex={-1} className={clsx("scroll-mt-24", isSought && SOUGHT)}>
      <div className="flex flex-wrap items-center gap-x-1.5">
        <div className={clsx("min-w-0", MONO, !isText && "text-accent")}>
          <ExactValue text={text} layers={valueLayers(inner)} />
        </div>
        <OriginBadges {...badges} compact />
      </div>
      {inner.length > 0 && <InnerValues values={inner} />}
    </div>
  );
}
