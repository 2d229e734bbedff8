import { generateText, isStepCount, type LanguageModel, type ToolSet } from "ai";
import { guardTools } from "@/sdk/src/ai-sdk";

export interface Request {
  model: LanguageModel;
  tools: ToolSet;
  user: { id: string };
  prompt: string;
}

export async function answer(request: Request): Promise<string> {
  const { text } = await generateText({
    model: request.model,
    prompt: request.prompt,
    tools: guardTools(request.tools, { principal: { id: request.user.id } }),
    stopWhen: isStepCount(10),
  });
  return text;
}
