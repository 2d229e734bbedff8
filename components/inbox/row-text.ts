import { argumentLeaves } from "@/components/calls/argument-leaves";
import { callTitle } from "@/components/calls/call-sentence";
import { newTextPointer } from "@/components/calls/replacement-keys";
import { sharedEnds } from "@/components/review/replacement/compare";
import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import { type HeadlinePiece, headlineText } from "@/lib/core/policy/headline";
import type { ListedCall } from "@/lib/core/schema/call";

const CHANGE_LENGTH = 40;
const PREVIEW_LENGTH = 160;
/** So much of a text is sure to fit on a phone, after its label. */
const SEEN_LENGTH = 16;

/** A list is read over shoulders, and these arguments hold a secret. */
function isSecret(call: ListedCall): boolean {
  return (call.would ?? call.decision) === "DENY_DATA";
}

export function titleOf(call: ListedCall): HeadlinePiece[] {
  return callTitle({
    call,
    destinations: call.destinations,
    headline: call.headline,
    isSecret: isSecret(call),
  });
}

export function titleTextOf(call: ListedCall): string {
  return headlineText(titleOf(call));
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

/** From a little before where it differs from the other value. */
function telling(value: unknown, other: unknown): string {
  if (!isString(value)) return stringifyExact(value);
  const [head] = typeof other === "string" && other !== value ? sharedEnds(value, other) : [0];
  const start = head > SEEN_LENGTH ? head - SEEN_LENGTH / 2 : 0;
  return JSON.stringify(
    `${start > 0 ? "…" : ""}${value.slice(start, start + PREVIEW_LENGTH)}`.toWellFormed(),
  );
}

/**
 * What tells a call from others with the same title: an edit's first change, or the first argument in which it
 * differs from `alike`. A title that names only the tool gets the first argument.
 */
export function previewOf(call: ListedCall, alike?: ListedCall): string {
  if (isSecret(call)) return "";
  const leaves = argumentLeaves(call.args);
  const old = leaves.find(({ pointer }) => newTextPointer(pointer));
  const next = old && leaves.find(({ pointer }) => pointer === newTextPointer(old.pointer));
  if (isString(old?.value) && isString(next?.value)) return firstChange(old.value, next.value);
  const title = titleTextOf(call);
  const others = new Map(argumentLeaves(alike?.args ?? {}).map(({ pointer, value }) => [pointer, value]));
  const differing =
    alike && titleTextOf(alike) === title
      ? leaves.find(({ pointer, value }) => JSON.stringify(value) !== JSON.stringify(others.get(pointer)))
      : undefined;
  const leaf = differing ?? (title === `Run ${call.tool}` ? leaves[0] : undefined);
  return leaf ? `${leaf.label}: ${telling(leaf.value, differing && others.get(leaf.pointer))}` : "";
}
