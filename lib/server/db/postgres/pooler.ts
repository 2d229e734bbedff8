import { randomUUID } from "node:crypto";
import type pg from "pg";

const ECHO_TIMEOUT_MS = 3_000;

export const SHARED_SESSIONS =
  "notifications do not arrive, as happens behind a pooler such as PgBouncer in transaction or statement mode, where session settings do not hold either. Connect directly, or set pool_mode = session.";

/**
 * Whether `listener` has a session of its own. It stays idle while `sender` notifies it, and a pooler that shares
 * sessions passes nothing to an idle client. Reading back a setting would prove nothing: a quiet pooler hands out
 * the same session every time.
 */
export async function hearsNotifications(
  listener: pg.ClientBase,
  sender: pg.ClientBase | pg.Pool,
): Promise<boolean> {
  const channel = `echo_${randomUUID().replaceAll("-", "")}`;
  let settle: (isHeard: boolean) => void = () => {};
  const heard = new Promise<boolean>((resolve) => {
    settle = resolve;
  });
  const onNotification = (message: pg.Notification): void => {
    if (message.channel === channel) settle(true);
  };
  await listener.query(`LISTEN ${channel}`);
  listener.on("notification", onNotification);
  let timer: NodeJS.Timeout | undefined;
  try {
    await sender.query(`NOTIFY ${channel}`);
    // After a busy spell, timers run before sockets are read.
    timer = setTimeout(() => setImmediate(settle, false), ECHO_TIMEOUT_MS);
    return await heard;
  } finally {
    clearTimeout(timer);
    listener.off("notification", onNotification);
    // Also rejects if the silence came from a lost connection.
    await listener.query(`UNLISTEN ${channel}`);
  }
}
