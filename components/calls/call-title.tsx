import { clsx } from "clsx";
import type { ReactNode } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { HeadlinePiece } from "@/lib/core/policy/headline";

/** In a box that no text can draw, so that neither its words nor its direction reach the sentence around it. */
export function QuotedValue({ children, className }: { children: string; className?: string }): ReactNode {
  return (
    <bdi
      className={clsx(
        "rounded border border-line-strong bg-surface box-decoration-clone px-[0.3em] font-mono text-[0.88em] font-medium tracking-normal",
        className,
      )}
    >
      <OutsideText>{children}</OutsideText>
    </bdi>
  );
}

function Piece({ kind, text }: HeadlinePiece): ReactNode {
  if (kind === "value") return <QuotedValue>{text}</QuotedValue>;
  if (kind === "words") return <OutsideText>{text}</OutsideText>;
  return <i className="font-normal text-muted">(no {text})</i>;
}

export function CallTitle({ pieces }: { pieces: HeadlinePiece[] }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of a sentence have only their place
  return pieces.map((piece, index) => <Piece key={index} {...piece} />);
}
