import { useState } from "react";
import { useChange } from "@/components/data/use-change";
import { sendDecision } from "@/components/passkeys/ceremonies";
import type { Call, Decide } from "@/lib/core/schema/call";

export interface Choice extends Omit<Decide, "args_digest" | "args" | "comment"> {
  /** Edited arguments as JSON text: parsing them here would round numbers and drop repeated keys unseen. */
  argsText?: string;
}

export interface Deciding {
  /** The digest of the arguments that the reviewer has read. */
  digest: string;
  /** True once someone else has changed the arguments, until `acknowledge`. */
  changed: boolean;
  acknowledge: () => void;
  comment: string;
  setComment: (comment: string) => void;
  busy: boolean;
  error: Error | null;
  clearError: () => void;
  decide: (choice: Choice, onDone?: () => void) => void;
}

function withArgs(body: Decide, argsText: string | undefined): string {
  const text = JSON.stringify(body);
  if (argsText === undefined) return text;
  try {
    // It must be one whole value, or it could add fields to the decision.
    JSON.parse(argsText);
  } catch (cause) {
    throw new Error(`These arguments are not valid JSON. ${(cause as Error).message}`, { cause });
  }
  return `${text.slice(0, -1)},"args":${argsText}}`;
}

export function useDecision(call: Call): Deciding {
  const [digest, setDigest] = useState(call.args_digest);
  const [comment, setComment] = useState("");
  const change = useChange("calls", async ({ argsText, ...choice }: Choice) => {
    const args_digest = choice.decision === "approve" ? digest : call.args_digest;
    const json = withArgs({ ...choice, args_digest, comment: comment.trim() || undefined }, argsText);
    const decided = await sendDecision(call.id, json);
    setDigest(decided.args_digest);
  });
  return {
    digest,
    changed: digest !== call.args_digest && !change.isPending,
    acknowledge: () => setDigest(call.args_digest),
    comment,
    setComment,
    busy: change.isPending,
    error: change.error,
    clearError: change.reset,
    decide(choice, onSuccess) {
      if (!change.isPending) change.mutate(choice, { onSuccess });
    },
  };
}
