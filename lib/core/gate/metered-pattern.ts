import { RE2JS } from "re2js";
import { spendOn } from "./budget";

/** At worst, each instruction of a pattern meets each character of the text. */
const STEPS_PER_MEETING = 0.1;
/** One character of a pattern can be repeated a thousand times. */
const STEPS_TO_COMPILE_CHARACTER = 1000;

/** Throws unless RE2 can run the pattern. The result searches a text in linear time, and pays for it. */
export function meteredPattern(pattern: string): (text: string) => boolean {
  const compile = (): RE2JS =>
    spendOn(pattern.length * STEPS_TO_COMPILE_CHARACTER, () => RE2JS.compile(pattern));
  let idle: RE2JS | undefined = compile();
  return (text) => {
    const compiled = idle ?? compile();
    // A search that is stopped may leave the pattern's caches half written, so only a finished one hands it back.
    idle = undefined;
    const worst = (text.length + 1) * (compiled.programSize() * STEPS_PER_MEETING + 1);
    const isFound = spendOn(worst, () => compiled.test(text));
    idle = compiled;
    return isFound;
  };
}
