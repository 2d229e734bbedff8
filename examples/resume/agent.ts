import { type LanguageModel, type ToolSet, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

const Mail = z.object({ to: z.array(z.string()), subject: z.string() });
const MAIL: z.infer<typeof Mail> = { to: ["customer@example.com"], subject: "Your order has shipped" };

/** An agent whose scripted model asks for one mail. Put your own model and tools in its place. */
export function scriptedAgent(send: (mail: z.infer<typeof Mail>) => void): {
  model: LanguageModel;
  tools: ToolSet;
} {
  const model = new MockLanguageModelV4({
    doGenerate: async ({ prompt }) => {
      const isAsked = prompt.at(-1)?.role === "user";
      return {
        content: isAsked
          ? [{ type: "tool-call", toolCallId: "call_1", toolName: "send_email", input: JSON.stringify(MAIL) }]
          : [{ type: "text", text: "Done." }],
        finishReason: { unified: isAsked ? "tool-calls" : "stop", raw: undefined },
        usage: {
          inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
          outputTokens: { total: 0, text: 0, reasoning: 0 },
        },
        warnings: [],
      };
    },
  });
  const execute = (mail: z.infer<typeof Mail>): string => {
    send(mail);
    return "Sent.";
  };
  return { model, tools: { send_email: tool({ inputSchema: Mail, execute }) } };
}
