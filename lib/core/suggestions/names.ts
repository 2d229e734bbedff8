// What the name of a tool or an argument says of it. A name that says nothing gets the stricter treatment.
import { nameWords } from "@/lib/core/policy/name-words";

function anyOf(words: string): string {
  return `(?:${words.trim().split(/\s+/).join("|")})`;
}

function named(pattern: string): (name: string) => boolean {
  const expression = new RegExp(pattern);
  return (name) => expression.test(nameWords(name));
}

const SECRETS =
  anyOf(`passwords? passwd passphrase secrets? tokens? keys? credentials? otp pin cvv cvc cookies?
  authorization`);
const GRAVE_VERBS =
  anyOf(`delete remove rm drop destroy purge wipe erase truncate terminate revoke grant reset
  disable deactivate`);
const CHANGING_VERBS =
  anyOf(`create add update set write edit modify send post put pay move mark save run exec execute
  apply replace clear cancel approve claim lock pop next consume acquire generate sync submit upload download`);
const READING_VERBS = anyOf("get list read search find view show lookup describe count");
const CODE = anyOf("cmd commands? argv script shell bash code sql statements? expression");

export const isSecret = named(`\\b${SECRETS}\\b`);

/** Text that something will run. */
export const isCode = named(`\\b${CODE}$`);

const CURRENCY = "(?: (?:in )?(?:usd|eur|gbp))?";
const MONEY = "amount total subtotal sum price cost fee balance refundable cents";

export const isMoney = named(`\\b${anyOf(MONEY)}${CURRENCY}$`);

/** A number that says how much. An id is a number too, and a range of ids bounds nothing. */
export const isQuantity = named(
  `\\b${anyOf(`${MONEY} quantity qty count limit size percent percentage seconds minutes hours days nights
    duration`)}${CURRENCY}$`,
);

/** Says what a quantity means, so that a range holds for one of its values only. */
export const isUnit = named(`\\b${anyOf("currency unit")}s?(?: code)?$`);

/** Picks what a call acts on. */
export const isTarget = named(
  `\\b${anyOf(`id uuid name number path file filename dir directory folder repo repository branch project table bucket
    queue service environment url to recipient payee account channel user email sku cmd command`)}s?$`,
);

/** Words for people, beside what the call does. */
export const isRemark = named(`\\b${anyOf("reason note memo comment subject title description summary")}s?$`);

/** Words for people only if the call sends them to people: elsewhere they may be a file or a request. */
export const isMessage = named(`\\b${anyOf("body text message")}$`);

/** When something that a call creates takes place. */
export const isTime = named(`^${anyOf("start end due")}s?(?: ${anyOf("time date at on")})?$`);

/** A fact that says where a record stands. */
export const isState = named(`\\b${anyOf("status state")}$`);

/** A tool that makes something new, and so overwrites nothing. */
export const isCreating = named(`\\b${anyOf("create add schedule")}\\b`);

/** A tool that destroys something or changes who has access. That it was right before says little of next time. */
export const isGrave = named(
  `\\b(?:${GRAVE_VERBS}|${SECRETS}|ownership|permissions?|roles?|access|collaborators?)\\b`,
);

const startsReading = named(`^${READING_VERBS}\\b`);
const doesMore = named(`\\b(?:${CHANGING_VERBS}|${GRAVE_VERBS}|${SECRETS}|${CODE}|and|or|then)\\b`);

/** By the last part of a name such as `mcp__tracker__get_issue`. */
export function soundsReadOnly(tool: string): boolean {
  const own = tool.split(/__|[./:]/).at(-1) ?? tool;
  return startsReading(own) && !doesMore(own);
}
