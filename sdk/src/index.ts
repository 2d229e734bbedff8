export { Countersign, type CountersignOptions } from "./client.js";
export {
  CountersignError,
  NotApproved,
  type RefusalCode,
  RequestRefused,
  StillPending,
  Unreachable,
} from "./errors.js";
export { pickFields } from "./fields.js";
export type { Loaders } from "./loaders.js";
export type { RunOptions, Tool, ToolContext } from "./run-call.js";
export type { CallOptions, CallRequest, Session } from "./session.js";
export type * from "./wire.js";
