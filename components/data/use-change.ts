import {
  type UseMutationOptions,
  type UseMutationResult,
  useMutation,
  useQueryClient,
} from "@tanstack/react-query";
import { useRef } from "react";
import { holdShield } from "@/components/ui/pointer-shield";
import type { Topic } from "./queries";

/** The key of every act, by which a dialog knows that one is under way. */
export const ACTS = ["act"];

/** A mutation that runs once at a time. While it is under way, `mutate` and `reset` do nothing. */
export function useAct<Answer, Input = void>(
  options: UseMutationOptions<Answer, Error, Input>,
): UseMutationResult<Answer, Error, Input> {
  const mutation = useMutation({ ...options, mutationKey: ACTS });
  // `isPending` changes only with the next render, which a second click or key can beat.
  const underWay = useRef(false);
  const mutate: typeof mutation.mutate = (...args) => {
    if (underWay.current) return;
    underWay.current = true;
    holdShield(
      mutation.mutateAsync(...args).finally(() => {
        underWay.current = false;
      }),
    );
  };
  return {
    ...mutation,
    mutate,
    reset() {
      if (!underWay.current) mutation.reset();
    },
  };
}

/** An act that reloads its topic, also after a refusal: that often means the screen was out of date. */
export function useChange<Answer, Input = void>(
  topic: Topic,
  change: (input: Input) => Promise<Answer>,
): UseMutationResult<Answer, Error, Input> {
  const client = useQueryClient();
  return useAct({
    mutationFn: change,
    onSettled: () => client.invalidateQueries({ queryKey: [topic] }),
  });
}
