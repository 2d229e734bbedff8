import type { ReactNode } from "react";
import { spacingSigns, splitInvisible, withoutOuterSpacing } from "./split-invisible";

const PIECE_CLASSES = {
  spacing: "text-muted",
  hidden:
    "mx-px rounded-sm border border-danger/40 bg-danger-soft px-1 font-mono text-[0.6875rem] text-danger",
};

/** Text from an agent or its sources: never markup or a link, and with nothing invisible. */
export function OutsideText({ children }: { children: string }): ReactNode {
  return splitInvisible(children).map(({ start, text, kind }) =>
    kind === "plain" ? (
      text
    ) : (
      <span
        key={start}
        title={kind === "hidden" ? "Invisible characters" : undefined}
        className={PIECE_CLASSES[kind]}
      >
        {text}
      </span>
    ),
  );
}

/** Also shows white space at either end, where it could otherwise not be seen. */
export function ExactText({ children: text }: { children: string }): ReactNode {
  const { start, end } = withoutOuterSpacing(text);
  return (
    <>
      <span className={PIECE_CLASSES.spacing}>{spacingSigns(text.slice(0, start))}</span>
      <OutsideText>{text.slice(start, end)}</OutsideText>
      <span className={PIECE_CLASSES.spacing}>{spacingSigns(text.slice(end))}</span>
    </>
  );
}
