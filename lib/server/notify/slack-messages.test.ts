import { decodeXML } from "entities";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds, textFrom } from "@/test/support/properties";
import { type Announced, callsMessage } from "./slack-messages";

test("a name reaches Slack as text: it opens no link or mention, and is never in markup", async () => {
  const name = textFrom(["<", ">", "&", "&lt;", "!here", "@U1", "|", "*", "`"], 8);
  const now = new Date(0);
  const messageFor = (tool: string, agent: string, count: number) => {
    const call: Announced = {
      id: "1",
      tool,
      agent,
      risk: "high",
      status: "pending",
      cancelCause: null,
      wasDecided: false,
      expiresAt: now,
      url: "https://example.com/1",
    };
    const texts = { plain_text: [] as string[], mrkdwn: [] as string[] };
    const message = callsMessage(Array(count).fill(call), { origin: "https://example.com", now });
    JSON.stringify(message, (_key, value) => {
      if (value?.type in texts) texts[value.type as keyof typeof texts].push(value.text);
      return value;
    });
    return { ...texts, fallback: message.text };
  };
  await holds(
    fc.property(name, name, fc.integer({ min: 1, max: 3 }), (tool, agent, count) => {
      const { plain_text, mrkdwn, fallback } = messageFor(tool, agent, count);
      expect(mrkdwn).toEqual(messageFor("tool", "agent", count).mrkdwn);
      expect(fallback + plain_text.join()).not.toMatch(/[<>]/);
      expect(decodeXML(plain_text.join())).toContain(`${tool} by ${agent}`);
    }),
  );
});
