import type { Masking, Source } from "@/lib/core/dlp/mask-source";
import type { Runtime } from "@/lib/server/store/runtime";
import { runTask } from "./run-task";

/** A batch of this size is quick enough for the serving thread. */
const QUICK_LENGTH = 32 * 1024;
/** Copying so much to a thread takes about a millisecond. */
const THREAD_LENGTH = 1024 * 1024;
/** What a source costs beside its text. */
const OVERHEAD_LENGTH = 64;

function lengthOf({ content, ...labels }: Source): number {
  return content.length + JSON.stringify(labels).length + OVERHEAD_LENGTH;
}

/** Sources as a person may read them. One with nothing to mask is returned itself. Never call it inside a step. */
export async function maskSources<Shown extends Source>(
  runtime: Runtime,
  sources: Shown[],
  masking: Masking,
): Promise<Shown[]> {
  // Not under the family's name, where its calls would queue behind a reader.
  const subject = { policy: runtime.control.cached.policy, argsJson: "{}", family: "readers" };
  const shown: Shown[] = [];
  while (shown.length < sources.length) {
    const batch: Shown[] = [];
    let [length, room] = [0, QUICK_LENGTH];
    while (length < room && shown.length + batch.length < sources.length) {
      const source = sources[shown.length + batch.length] as Shown;
      const size = lengthOf(source);
      if (size > QUICK_LENGTH) room = THREAD_LENGTH;
      batch.push(source);
      length += size;
    }
    const changes = await runTask(runtime, "maskSources", subject, { sources: batch, masking, length });
    for (const [index, source] of batch.entries())
      shown.push(Object.keys(changes[index] ?? {}).length > 0 ? { ...source, ...changes[index] } : source);
  }
  return shown;
}

/** The stored beginnings of intents, as a list may show them. */
export async function maskIntents(runtime: Runtime, intents: string[]): Promise<string[]> {
  const distinct = [...new Set(intents)];
  const sources = distinct.map((content) => ({ content }));
  const shown = await maskSources(runtime, sources, "excerpt");
  const byIntent = new Map(distinct.map((intent, index) => [intent, shown[index]?.content]));
  return intents.map((intent) => byIntent.get(intent) ?? "");
}
