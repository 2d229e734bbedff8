import { generateText, isStepCount, type LanguageModel, type ToolSet } from "ai";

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
    tools: request.tools,
    stopWhen: isStepCount(10),
  });
  return text;
}
