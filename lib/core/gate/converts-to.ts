import type { CelValue } from "@bufbuild/cel";

/** No longer text is read as a number or a flag, which bounds the cost. */
const LONGEST = 64;
const FLAGS = { true: /^(?:true|t|yes|y|on|1)$/i, false: /^(?:false|f|no|n|off|0)$/i };

/** Whether a lenient tool, which wants a value of `other`'s type, takes `value` for `other`. */
export function convertsTo(value: CelValue, other: CelValue): boolean {
  if (typeof value === "number") return typeof other === "boolean" && value === Number(other);
  if (typeof value !== "string" || value.length > LONGEST) return false;
  if (typeof other === "boolean") return FLAGS[`${other}`].test(value.trim());
  const isNumber = typeof other === "number" || typeof other === "bigint";
  return isNumber && value.trim() !== "" && Number(value) === Number(other);
}
