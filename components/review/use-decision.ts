import { useState } from "react";
import { describeStatus } from "@/components/calls/describe-status";
import { useChange } from "@/components/data/use-change";
import { sendDecision } from "@/components/passkeys/ceremonies";
import { useLacksPasskey } from "@/components/passkeys/review-passkey";
import type { Decide, Review } from "@/lib/core/schema/call";
import { useSettled } from "./use-keys";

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
  /** False just after the call or its choices came up, while a click or key may have been meant for something else. */
  isSettled: boolean;
  /** Why this decision cannot be sent as things stand. */
  whyNot: (decision: Choice["decision"]) => string | undefined;
  /** False if the choices were never open to the reviewer, or their own decision has closed the call. */
  isOffered: boolean;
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

function whyClosed({ call, votes, barred }: Review): string {
  if (call.status === "pending") return barred ?? "This call is no longer yours to decide.";
  const last = votes.at(-1);
  return last && (call.status === "denied" || call.status === "approved" || call.status === "redeemed")
    ? `${last.person.name} has ${call.status === "denied" ? "denied" : "approved"} this call meanwhile.`
    : describeStatus(call).sentence;
}

/** `cameByMove` is true if a key or click in the console led to this call. */
export function useDecision(review: Review, cameByMove: boolean): Deciding {
  const { call, can_approve, can_deny } = review;
  const isSettled = useSettled(`${call.args_digest} ${can_approve} ${can_deny}`, !cameByMove);
  // What someone else does never takes the note away.
  const [offer, setOffer] = useState({ isOpen: can_deny, isKept: can_deny });
  if (offer.isOpen !== can_deny) setOffer({ isOpen: can_deny, isKept: can_deny || offer.isKept });
  const [digest, setDigest] = useState(call.args_digest);
  const [comment, setComment] = useState("");
  const change = useChange("calls", async ({ argsText, ...choice }: Choice) => {
    const args_digest = choice.decision === "approve" ? digest : call.args_digest;
    const json = withArgs({ ...choice, args_digest, comment: comment.trim() || undefined }, argsText);
    const decided = await sendDecision(call.id, json);
    setDigest(decided.args_digest);
    setComment((typed) => (typed === comment ? "" : typed));
    return decided;
  });
  const lacksPasskey = useLacksPasskey(review);
  const changed = digest !== call.args_digest && !change.isPending;
  function whyNot(decision: Choice["decision"]): string | undefined {
    if (change.isPending) return undefined;
    if (!can_deny) return whyClosed(review);
    if (decision === "deny") return undefined;
    if (lacksPasskey) return "Approving needs a confirmed passkey, and you have none that works here.";
    return changed
      ? "Another reviewer has changed the arguments. Read them before you approve."
      : (review.barred ?? undefined);
  }
  return {
    digest,
    changed,
    isSettled,
    whyNot,
    isOffered: can_deny || offer.isKept,
    acknowledge: () => setDigest(call.args_digest),
    comment,
    setComment,
    busy: change.isPending,
    error: change.error,
    clearError: change.reset,
    decide(choice, onDone) {
      if (whyNot(choice.decision)) return;
      change.mutate(choice, {
        onSuccess({ status }) {
          if (status !== "pending") setOffer((last) => ({ ...last, isKept: false }));
          onDone?.();
        },
      });
    },
  };
}
