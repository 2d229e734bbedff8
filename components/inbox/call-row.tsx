import { clsx } from "clsx";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { argumentLeaves } from "@/components/calls/argument-leaves";
import { RiskBadge, StatusBadge, WouldBadge } from "@/components/calls/call-badges";
import { callTitle, isInTitle } from "@/components/calls/call-sentence";
import { CallTitle } from "@/components/calls/call-title";
import { newTextPointer } from "@/components/calls/replacement-keys";
import { sharedEnds } from "@/components/review/replacement/compare";
import { OutsideText } from "@/components/ui/outside-text";
import { Countdown, RelativeTime } from "@/components/ui/time";
import { isUnder } from "@/lib/core/json/pointer";
import { type HeadlinePiece, headlineText } from "@/lib/core/policy/headline";
import type { ListedCall } from "@/lib/core/schema/call";

const CHANGE_LENGTH = 40;

/** A checkbox with room around it for a thumb. */
export function SelectBox({ label, ...rest }: ComponentProps<"input"> & { label: string }): ReactNode {
  return (
    <label className="grid w-11 shrink-0 place-items-center self-stretch has-enabled:cursor-pointer">
      <input type="checkbox" aria-label={label} className="size-4 accent-accent-solid" {...rest} />
    </label>
  );
}

/** The line in which two texts begin to differ, before and after. */
function firstChange(old: string, next: string): string {
  const [head] = sharedEnds(old, next);
  const start = Math.max(old.slice(0, head).lastIndexOf("\n") + 1, head - CHANGE_LENGTH / 2);
  const line = (text: string): string => {
    const end = text.indexOf("\n", head + 1);
    return text
      .slice(start, end < 0 ? undefined : end)
      .trimStart()
      .slice(0, CHANGE_LENGTH)
      .toWellFormed()
      .replaceAll("\n", "↵");
  };
  return `${line(old)} → ${line(next)}`;
}

/** An edit's first change, or the first argument that is no destination and not in the title, to tell apart calls that have the same sentence. */
function preview({ args, destinations }: ListedCall, title: HeadlinePiece[]): string {
  const leaves = argumentLeaves(args);
  const old = leaves.find(({ pointer }) => newTextPointer(pointer));
  const next = old && leaves.find(({ pointer }) => pointer === newTextPointer(old.pointer));
  if (typeof old?.value === "string" && typeof next?.value === "string")
    return firstChange(old.value, next.value);
  const leaf = leaves.find(
    ({ pointer }) => !isInTitle(title, pointer) && !destinations.some(({ path }) => isUnder(pointer, path)),
  );
  return leaf ? `${leaf.label}: ${JSON.stringify(leaf.value)}`.slice(0, 160) : "";
}

interface CallRowProps {
  call: ListedCall;
  greyed: boolean;
  selected: boolean;
  /** Left out where nothing can be selected. */
  onToggle?: () => void;
  onFocus: () => void;
}

/** Its height is fixed, so that no change to one row moves another. Nothing is approved here, so text may be cut. */
export function CallRow({ call, greyed, selected, onToggle, onFocus }: CallRowProps): ReactNode {
  const pending = call.status === "pending";
  // A list is read over shoulders, and these arguments hold a secret.
  const isSecret = (call.would ?? call.decision) === "DENY_DATA";
  const title = callTitle({
    call,
    destinations: call.destinations,
    headline: call.headline,
    isSecret,
  });
  return (
    <li
      onFocus={onFocus}
      className={clsx(
        "flex h-26 border-t -outline-offset-2 outline-accent has-[a:focus-visible]:outline-2 sm:h-16",
        selected ? "bg-accent-soft" : greyed ? "bg-canvas" : "hover:bg-sunken/60",
      )}
    >
      {onToggle && (
        <SelectBox
          label={`Select: ${headlineText(title)}`}
          checked={selected}
          disabled={!pending}
          onChange={onToggle}
        />
      )}
      <Link
        id={call.id}
        href={`/approvals/${call.id}`}
        prefetch={false}
        className={clsx(
          "flex min-w-0 flex-1 scroll-mt-40 scroll-mb-4 justify-center gap-x-4 gap-y-1 pr-4 outline-none max-sm:flex-col sm:items-center",
          !onToggle && "pl-4",
        )}
      >
        <div className="min-w-0 sm:flex-1">
          <p className="flex items-baseline gap-2.5 text-muted">
            <span
              className={clsx(
                "line-clamp-2 max-w-full shrink-0 wrap-anywhere sm:line-clamp-1",
                !greyed && "font-medium text-ink",
              )}
            >
              <CallTitle pieces={title} />
            </span>
            <code className="truncate text-xs max-sm:hidden">
              {!isSecret && <OutsideText>{preview(call, title)}</OutsideText>}
            </code>
          </p>
          <p className="mt-0.5 truncate text-muted">
            {call.trigger === "external" && (
              <span className="font-medium text-warning">Outside message · </span>
            )}
            <OutsideText>{`${call.agent} for ${call.principal_id}`}</OutsideText>
            {call.erased ? <i> · Content erased</i> : <OutsideText>{`: “${call.intent}”`}</OutsideText>}
          </p>
        </div>
        <div className="flex items-center gap-1.5 text-xs whitespace-nowrap text-muted">
          {!greyed && (pending || call.risk === "high") && <RiskBadge risk={call.risk} />}
          <WouldBadge call={call} />
          {!pending && (
            <span className={clsx("flex", call.would && "max-sm:hidden")}>
              <StatusBadge call={call} />
            </span>
          )}
          <span className="ml-auto text-right sm:w-20">
            {pending ? <Countdown until={call.expires_at} /> : <RelativeTime at={call.created_at} />}
          </span>
        </div>
      </Link>
    </li>
  );
}
