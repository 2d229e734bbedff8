import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import type { Topic } from "./queries";

/** A mutation that reloads its topic, also after a refusal: that often means the screen was out of date. */
export function useChange<Answer, Input = void>(
  topic: Topic,
  change: (input: Input) => Promise<Answer>,
): UseMutationResult<Answer, Error, Input> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSettled: () => client.invalidateQueries({ queryKey: [topic] }),
  });
}
