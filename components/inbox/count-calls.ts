export function countCalls(count: number, adjective?: string): string {
  return [count, adjective, count === 1 ? "call" : "calls"].filter((word) => word !== undefined).join(" ");
}
