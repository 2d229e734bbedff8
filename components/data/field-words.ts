/** What the console calls the fields whose name in the API is not that word already. */
const WORDS = new Map([
  ["args", "Arguments"],
  ["expires_at", "Expires"],
  ["keep_keys", "Keys to keep"],
  ["match", "Destination"],
  ["q", "Search"],
  ["text", "List"],
  ["token", "Link"],
  ["url", "URL"],
]);

export function pointerSteps(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** `/args/to/0` as "Arguments › to › item 1". Steps below the first may be people's own names, and stay as they are. */
export function fieldWords(pointer: string): string {
  return pointerSteps(pointer)
    .map((step, depth) => {
      if (/^\d+$/.test(step)) return `item ${Number(step) + 1}`;
      if (depth > 0) return step;
      return WORDS.get(step) ?? step.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
    })
    .join(" › ");
}

/** A refusal as a sentence that starts with the field that it is about. */
export function aboutField(field: string, message: string): string {
  const sentence = /[.?!]$/.test(message) ? message : `${message}.`;
  return field ? `${field}: ${sentence}` : sentence;
}
