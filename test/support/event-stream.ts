import { onTestFinished } from "vitest";
import type { Client } from "./client";

/** Opens a person's live stream for the length of a test. */
export async function listen({ url, headers }: Client) {
  const response = await fetch(`${url}/api/v1/events`, { headers });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel());
  await reader.read();
  return {
    /** The events since the last call, up to the batch that has this topic, or to the stream's end. */
    async until(topic: string) {
      const heard: string[] = [];
      while (!heard.includes(topic)) {
        const { done, value } = await reader.read();
        if (done) break;
        heard.push(...(value.match(/(?<=data: ).*/g) ?? []));
      }
      return heard;
    },
  };
}
