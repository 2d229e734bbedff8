// Why a reviewer's edit is refused, in the words of the form that they typed it in.
import { splitMailList } from "@/lib/core/egress/email";
import { declaredArguments, readDestinations } from "@/lib/core/egress/read-destinations";
import { AppError, type FieldError } from "@/lib/core/errors";
import type { CompiledTool } from "@/lib/core/gate/compiled-policy";
import { argumentLabel } from "@/lib/core/json/argument-label";
import { leavesOf } from "@/lib/core/json/leaves";
import type { Reason } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";

/** The paths are those of the arguments, and "" stands for all of them. */
function refusal(args: JsonObject, problems: FieldError[]): AppError {
  const sentences = problems.map(({ path, message }) =>
    path ? `${argumentLabel(args, path)}: ${message}` : message,
  );
  const errors = problems.map(({ path, message }) => ({ path: `/args${path}`, message }));
  return new AppError("invalid_request", sentences.join(" "), { errors });
}

function whyMistyped(text: string): string | undefined {
  if (splitMailList(text).length === 0) return "It is empty. Say where the call goes, or remove it.";
  if (/[\r\n\t]/.test(text)) return "It holds a line break or a tab. Remove it.";
  return text === text.trim() ? undefined : "It starts or ends with a space. Remove it.";
}

/** The gate reads a destination trimmed and skips a blank one, but the tool gets what was typed. */
export function assertTypedDestinations(tool: CompiledTool, before: JsonObject, after: JsonObject): void {
  const declared = declaredArguments(after, tool.destinations);
  const { destinations, unreadable, packed } = readDestinations(after, tool.destinations, {
    undeclared: !tool.internal,
    except: tool.not_destinations,
  });
  const paths = new Set([...declared, ...destinations.map(({ path }) => path)]);
  const earlier = new Map(leavesOf(before).map(({ path, value }) => [path, value]));
  for (const { path, value } of leavesOf(after)) {
    const why =
      paths.has(path) &&
      !packed.has(path) &&
      typeof value === "string" &&
      value !== earlier.get(path) &&
      whyMistyped(value);
    if (why) throw refusal(after, [{ path, message: why }]);
  }
  if (tool.effect !== "send" || destinations.length + unreadable.length > 0) return;
  if (readDestinations(before, tool.destinations, { undeclared: false }).destinations.length > 0)
    throw refusal(after, [
      { path: "", message: "This edit leaves no recipient. Add one, or deny the call." },
    ]);
}

/** The gate's reasons are written for an agent, and name an argument by its JSON Pointer. */
const ABOUT_AN_ARGUMENT =
  /^The (?:argument|destination at) (\/.*?) ((?:must|cannot be read|is not on)\b.*)$/s;

export function refusedEdit(args: JsonObject, reasons: Reason[]): AppError {
  return refusal(
    args,
    reasons.map(({ message }) => {
      const [, pointer, words] = ABOUT_AN_ARGUMENT.exec(message) ?? [];
      return pointer && words ? { path: pointer, message: `It ${words}` } : { path: "", message };
    }),
  );
}
