import { pino } from "pino";

/** Logs carry ids and codes, never content: an error's message may quote a query's values, so it is dropped. */
export const log = pino({
  level: process.env.COUNTERSIGN_LOG_LEVEL?.trim().toLowerCase() || "info",
  base: undefined,
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
  serializers: {
    error: (error: unknown) =>
      error instanceof Error
        ? {
            name: error.name,
            code: "code" in error ? error.code : undefined,
            frames: error.stack
              ?.replace(error.message, "")
              .split("\n")
              .slice(1, 7)
              .map((line) => line.trim()),
          }
        : { name: typeof error },
  },
});
