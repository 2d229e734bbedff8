import { randomUUID } from "node:crypto";
import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  RELATED_TASK_META_KEY,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import type { Ask, Waiter } from "./exchange";

const MOST_TASKS = 1000;
const TTL_MS = 24 * 60 * 60_000;
const POLL_MS = 500;

interface TaskState {
  taskId: string;
  status: "working" | "input_required" | "completed" | "failed" | "cancelled";
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttl: number;
  pollInterval: number;
}

/** A tool call that a 2025 client follows by polling. It includes the wait for a person. */
class Task {
  readonly state: TaskState;
  readonly #result: Promise<CallToolResult>;
  readonly #cancelled = new AbortController();
  /** Questions travel with the client's request for the result. */
  #listener = Promise.withResolvers<Ask>();

  constructor(intent: string | undefined, call: (waiter: Waiter) => Promise<CallToolResult>) {
    const [taskId, now] = [randomUUID(), new Date().toISOString()];
    this.state = {
      taskId,
      status: "working",
      createdAt: now,
      lastUpdatedAt: now,
      ttl: TTL_MS,
      pollInterval: POLL_MS,
    };
    this.#result = call({
      deadline: Date.now() + TTL_MS,
      isGone: () => false,
      intent,
      task: {
        id: taskId,
        signal: this.#cancelled.signal,
        say: (statusMessage) => this.#set({ statusMessage }),
      },
      ask: async ({ method, params }, signal) => {
        this.#set({ status: "input_required" });
        const ask = await this.#listener.promise;
        const reply = ask({ method, params: this.#related(params ?? {}) }, signal);
        return reply.finally(() => this.#set({ status: "working" }));
      },
    });
    this.#result.then(
      ({ isError }) => this.#set({ status: isError ? "failed" : "completed", statusMessage: undefined }),
      (error: Error) => this.#set({ status: "failed", statusMessage: error.message }),
    );
  }

  get #isOpen(): boolean {
    return this.state.status === "working" || this.state.status === "input_required";
  }

  #set(change: Partial<TaskState>): void {
    if (this.#isOpen) Object.assign(this.state, change, { lastUpdatedAt: new Date().toISOString() });
  }

  #related<Message extends { _meta?: unknown }>(message: Message): Message {
    const related = { [RELATED_TASK_META_KEY]: { taskId: this.state.taskId } };
    return { ...message, _meta: { ...(message._meta as object), ...related } };
  }

  async result(ask: Ask): Promise<CallToolResult> {
    this.#listener.resolve(ask);
    this.#listener = Promise.withResolvers();
    this.#listener.resolve(ask);
    return this.#related(await this.#result);
  }

  cancel(): TaskState {
    if (!this.#isOpen)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "The task has ended already.");
    this.#set({ status: "cancelled", statusMessage: undefined });
    this.#cancelled.abort(new Error("The task was cancelled."));
    return this.state;
  }
}

/** One user's tasks. Their ids are the gateway's own, so a client cannot name a task that it did not start. */
export class Tasks {
  readonly #tasks = new LRUCache<string, Task>({ max: MOST_TASKS, ttl: TTL_MS });

  start(intent: string | undefined, call: (waiter: Waiter) => Promise<CallToolResult>): TaskState {
    const task = new Task(intent, call);
    this.#tasks.set(task.state.taskId, task);
    return task.state;
  }

  get(id: string): Task {
    const task = this.#tasks.get(id);
    if (!task) throw new ProtocolError(ProtocolErrorCode.InvalidParams, "There is no such task.");
    return task;
  }

  list(): TaskState[] {
    return [...this.#tasks.values()].map(({ state }) => state);
  }
}
