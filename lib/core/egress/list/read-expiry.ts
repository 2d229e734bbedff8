import { Timestamp } from "@/lib/core/schema/common";
import type { Refusal } from "../destination";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MIDNIGHT = /[ T]0?0:00(?::00(?:\.0+)?)?$/;

/** Each valid day that the text could mean. */
function possibleDays(text: string): string[] {
  const pieces = text
    .toLowerCase()
    .split(/[\s,./-]+/)
    .filter(Boolean);
  const [first = "", second = "", third = ""] = pieces;
  if (pieces.length !== 3) return [];
  const orders = /^\d{4}$/.test(first)
    ? [[first, second, third]]
    : [
        [third, second, first],
        [third, first, second],
      ];
  const days = orders.map(([year, month = "", day = ""]) => {
    const number = String(MONTHS.indexOf(month.slice(0, 3)) + 1 || month);
    return `${year}-${number.padStart(2, "0")}-${day.padStart(2, "0")}`;
  });
  return [...new Set(days)].filter((day) => Timestamp.safeParse(`${day}T00:00:00Z`).success);
}

/** A time with its zone, or a day, which lasts to its end in UTC. */
export function readExpiry(text: string): string | Refusal {
  const time = text
    .replace(" ", "T")
    .replace(/ UTC$/i, "Z")
    .replace(/(T\d\d:\d\d)(?=[Z+-])/, "$1:00");
  if (Timestamp.safeParse(time).success) return time;
  const days = possibleDays(text.replace(MIDNIGHT, ""));
  if (days.length === 1) return `${days[0]}T23:59:59Z`;
  if (days.length > 1) return { problem: `The date ${text} could be two days. Write ${days.join(" or ")}.` };
  return {
    problem: `The expiry ${text} is not a clear date. Write a day as 2030-03-31, or a time with its zone as 2030-03-31T17:00:00Z.`,
  };
}
