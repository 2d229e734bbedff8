import { fillHeadline, type HeadlinePiece } from "@/lib/core/policy/headline";
import { nameWords } from "@/lib/core/policy/name-words";
import { formatAmount } from "@/lib/core/schema/amount";
import type { Call, CheckedDestination } from "@/lib/core/schema/call";
import type { Json } from "@/lib/core/schema/common";
import { counted } from "@/lib/core/schema/counted";

type Described = Pick<Call, "tool" | "effect" | "args">;

/** One word of plain ASCII. Anything else that the agent wrote could read as more of the sentence. */
const PLAIN_WORD = /^[\w@#+][\w@#+.:/-]{0,79}$/;

function plain(value: Json | undefined, pattern: RegExp = PLAIN_WORD): string | undefined {
  return typeof value === "string" && pattern.test(value) ? value : undefined;
}

function nameOf({ kind, value }: CheckedDestination): string | undefined {
  if (kind === "url") return plain(URL.canParse(value) ? new URL(value).host : value);
  return plain(value);
}

/** An unlisted destination is named first, so that it cannot hide among "2 others". */
function describeDestinations(destinations: CheckedDestination[]): string | undefined {
  const first = destinations.find(({ listed }) => !listed) ?? destinations[0];
  if (!first) return undefined;
  const count = new Set(destinations.map(({ value }) => value)).size;
  const name = nameOf(first);
  if (!name) return counted(count, "destination");
  return count === 1 ? name : `${name} and ${counted(count - 1, "other")}`;
}

function describeAmount({ amount, currency }: Described["args"]): string | undefined {
  const figure = typeof amount === "number" ? formatAmount(amount) : plain(amount, /^\d[\d.,]{0,23}$/);
  if (!figure || figure.length > 24) return undefined;
  return [figure, plain(currency, /^[a-z]{3}$/i)?.toUpperCase()].filter(Boolean).join(" ");
}

/** The verb comes from the tool's name and effect, which the policy fixes: extra arguments cannot change it. */
function describeAction({ tool, effect, args }: Described): string | undefined {
  if (effect === null || effect === "read") return undefined;
  const name = tool
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .toLowerCase();
  if (/\b(delete|remove|cancel|update|edit|schedule|draft|request)\b/.test(name)) return undefined;
  if (/\b(pay|transfer|(send|make|create) (money|payment))\b/.test(name)) {
    const amount = describeAmount(args);
    return amount && `Pay ${amount}`;
  }
  if (/\b(shell|bash|terminal|(run|exec|execute) command)\b/.test(name)) return "Run a shell command";
  if (/\bapply (patch|diff)\b/.test(name)) return "Apply a patch";
  if (effect !== "send" || !/\b(send|reply|forward|post)/.test(name)) return undefined;
  if (/mail\b/.test(name)) return "Send mail";
  return /\b(message|sms)\b/.test(name) ? "Send a message" : undefined;
}

/** What a call will do and to whom, in one sentence without a full stop. */
export function callSentence(call: Described, destinations: CheckedDestination[]): string {
  const places = describeDestinations(destinations);
  const tool = call.effect === null ? (plain(call.tool) ?? "an unknown tool") : call.tool;
  const action = describeAction(call) ?? `Run ${tool}`;
  if (!places) return action;
  if (destinations.every(({ guessed }) => guessed)) return `${action}, perhaps reaching ${places}`;
  return /^(Send|Pay) /.test(action) ? `${action} to ${places}` : `${action}, reaching ${places}`;
}

/** Whether the title shows, whole, the argument at this path or the one that holds it. */
export function isInTitle(title: HeadlinePiece[], path: string): boolean {
  return title.some(
    (piece) => piece.kind === "value" && !piece.isCut && `${path}/`.startsWith(`${piece.path}/`),
  );
}

const FILE = ["file_path", "notebook_path", "path"];

/** For a tool without a headline: its name in words, the arguments of which it takes one, and the sentence. */
const USUAL_HEADLINES: [name: RegExp, subjects: string[], sentence: string][] = [
  [/^command outside$/, ["command"], "Run {} outside the sandbox"],
  [/^network connect$/, ["url"], "Connect to {}"],
  [
    /^((run|exec|execute) )?(bash|(power )?shell|terminal|command)( command)?$/,
    ["command", "cmd", "script"],
    "Run {}",
  ],
  [/^((multi|notebook) )?edit( file)?$/, FILE, "Edit {}"],
  [/^write( file)?$/, FILE, "Write {}"],
  [/^read(( text)? file)?$/, FILE, "Read {}"],
  [/^web fetch$/, ["url"], "Fetch {}"],
  [/^web search$/, ["query"], "Search the web for {}"],
];

/** With two arguments that could be the subject, the agent might choose which one is shown, so neither is. */
function usualHeadline({ tool, effect, args }: Described): string | undefined {
  const words = nameWords(tool.split("__").at(-1) ?? tool);
  const [, subjects = [], sentence] = USUAL_HEADLINES.find(([name]) => name.test(words)) ?? [];
  const [subject, other] = subjects.filter((key) => Object.hasOwn(args, key));
  return effect !== null && subject && !other ? sentence?.replace("{}", `{${subject}}`) : undefined;
}

interface Titled {
  /** Leaves the arguments' values out. */
  isSecret?: boolean;
  call: Described & Pick<Call, "erased">;
  destinations: CheckedDestination[];
  headline?: string;
}

/** The policy's headline, or the usual one for such a tool. It cannot leave out an unlisted destination. */
export function callTitle({ call, destinations, isSecret, ...given }: Titled): HeadlinePiece[] {
  const headline = given.headline ?? usualHeadline(call);
  if (!headline || call.erased || isSecret)
    return [{ kind: "words", text: callSentence(call, destinations) }];
  const title = fillHeadline(headline, call.args);
  const unnamed = destinations.filter(({ path, listed }) => !listed && !isInTitle(title, path));
  const places = describeDestinations(unnamed);
  const reaching = unnamed.every(({ guessed }) => guessed) ? "perhaps reaching" : "reaching";
  return places ? [...title, { kind: "words", text: `, ${reaching} ${places}` }] : title;
}
