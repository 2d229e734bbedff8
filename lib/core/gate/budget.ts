import { createContext, Script } from "node:vm";
import { once } from "@/lib/core/once";

/** The most that one call may cost: two to three seconds of work. */
export const MOST_STEPS = 2_500_000;

const STEPS_PER_MILLISECOND = 1000;
/** How often the clock is read, in steps. */
const STEPS_BETWEEN_LOOKS = 64;

export class OverBudget extends Error {
  override readonly name = "OverBudget";

  constructor() {
    super("The work is past its budget.");
  }
}

const timer = once(() => ({ script: new Script("work()"), context: createContext({}) }));

/** Node's only way to stop running code, a regular expression included. It costs a thread's start. */
function runAtMost<Result>(milliseconds: number, work: () => Result): Result {
  const { script, context } = timer();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.max(1, Math.ceil(milliseconds)) });
  } finally {
    context.work = undefined;
  }
}

/**
 * Meters work whose cost an agent or a schema controls. A step is about a microsecond's work. The limit in steps
 * does not depend on a machine's load; the limit in time is for a thread that has other requests to serve.
 */
export class Budget {
  private spent = 0;
  private nextLook = 0;
  private readonly deadline: number;
  /** Stays set, also when the error is caught on its way up. */
  isOverdrawn = false;

  constructor(
    private readonly steps: number,
    milliseconds = Number.POSITIVE_INFINITY,
  ) {
    this.deadline = performance.now() + milliseconds;
  }

  /** Call it before the work. Throws `OverBudget`, also if the work would end past the deadline. */
  spend(steps = 1): void {
    this.spent += steps;
    if (this.spent > this.steps) this.isOverdrawn = true;
    else if (this.spent >= this.nextLook) {
      this.nextLook = this.spent + STEPS_BETWEEN_LOOKS;
      this.isOverdrawn ||= performance.now() + steps / STEPS_PER_MILLISECOND > this.deadline;
    }
    if (this.isOverdrawn) throw new OverBudget();
  }

  /**
   * For work that cannot count its steps and is seldom near its worst case, such as a search for a pattern. It
   * pays for the time that it took, and at most `worst` steps. If it outlasts the budget, it is stopped where it
   * stands, so the caller must not use again what the work was changing.
   */
  spendOn<Result>(worst: number, work: () => Result): Result {
    if (worst <= 1) {
      this.spend(worst);
      return work();
    }
    this.spend(0);
    const start = performance.now();
    const left = Math.min((this.steps - this.spent) / STEPS_PER_MILLISECOND, this.deadline - start);
    try {
      return worst / STEPS_PER_MILLISECOND <= left ? work() : runAtMost(left, work);
    } catch (error) {
      this.isOverdrawn ||= (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      throw error;
    } finally {
      this.spent += Math.min(worst, (performance.now() - start) * STEPS_PER_MILLISECOND);
      this.spend(0);
    }
  }
}

const UNLIMITED = new Budget(Number.POSITIVE_INFINITY);
let current = UNLIMITED;

/**
 * Lets code that a library calls back, and that therefore cannot be handed the budget, use `spend` and `spendOn`.
 * Throws `OverBudget` also if the library caught it and went on to an answer.
 */
export function withBudget<Result>(budget: Budget, work: () => Result): Result {
  const outer = current;
  current = budget;
  try {
    budget.spend();
    const result = work();
    if (budget.isOverdrawn) throw new OverBudget();
    return result;
  } finally {
    current = outer;
  }
}

export function spend(steps: number): void {
  current.spend(steps);
}

export function spendOn<Result>(worst: number, work: () => Result): Result {
  return current.spendOn(worst, work);
}
