const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 20 });

/** "1 call", "1,200 calls". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${NUMBER.format(count)} ${count === 1 ? noun : plural}`;
}
