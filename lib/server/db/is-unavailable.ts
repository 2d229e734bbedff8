/** Connection faults, lack of resources, shutdown or time-out, I/O faults, a standby, deadlock, lock time-out. */
const SQL_STATE = /^(08...|53...|57...|58...|25006|25P03|25P04|40001|40P01|55P03)$/;
/** Unreachable, timed out, closed, no free connection, transaction expired, write conflict, too many clients. */
const PRISMA_CODE = /^P(1001|1002|1008|1017|2024|2028|2034|2037)$/;
const SOCKET_CODE =
  /^(ECONN(REFUSED|RESET|ABORTED)|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)(UNREACH|DOWN))$/;
const ADAPTER_KIND = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TooManyConnections)$/;
/** node-postgres gives its own errors no code. */
const DRIVER_MESSAGE =
  /^(Query read timeout|timeout expired|timeout exceeded when trying to connect|Connection terminated|Client .* is not queryable|Cannot use a pool after calling end)/;

interface Fault {
  code?: unknown;
  originalCode?: unknown;
  kind?: unknown;
  message?: unknown;
  syscall?: unknown;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

const WRITE_REFUSALS = new Map([
  ["53100", "The database's disk is full, so nothing was stored. Free some space, then try again."],
  ["58030", "The database cannot read or write its disk, so nothing was stored."],
  ["25006", "The database is read-only, or is a standby, so nothing was stored."],
]);

/** The cause in words, if the database answered that it cannot store anything. */
export function whyNotStored(error: unknown): string | undefined {
  if (typeof error !== "object" || error === null) return undefined;
  const { code, originalCode, cause, meta }: Fault = error;
  return WRITE_REFUSALS.get(String(originalCode ?? code)) ?? whyNotStored(meta?.driverAdapterError ?? cause);
}

/** Whether the store did not answer, so that the same request may well work later. */
export function isUnavailable(error: unknown): boolean {
  if (typeof error !== "object" || error === null) return false;
  const { code, originalCode, kind, message, syscall, cause, meta }: Fault = error;
  return (
    [SQL_STATE, PRISMA_CODE, SOCKET_CODE].some((pattern) => pattern.test(String(originalCode ?? code))) ||
    // A stopped server's Unix socket is simply gone.
    syscall === "connect" ||
    ADAPTER_KIND.test(String(kind)) ||
    DRIVER_MESSAGE.test(String(message)) ||
    isUnavailable(meta?.driverAdapterError ?? cause)
  );
}
