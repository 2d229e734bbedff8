/** How often the clock is read, in steps. */
const STEPS_BETWEEN_LOOKS = 64;

export class OverBudget extends Error {
  override readonly name = "OverBudget";
}

/**
 * Meters work whose cost an agent or a schema controls. A step is about a microsecond's work. The limit in steps
 * gives the same answer on every machine; the limit in time is for a thread that has other requests to serve.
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

  /** Call it before the work. Throws `OverBudget`. */
  spend(steps = 1): void {
    this.spent += steps;
    if (this.spent > this.steps) this.isOverdrawn = true;
    else if (this.spent >= this.nextLook) {
      this.nextLook = this.spent + STEPS_BETWEEN_LOOKS;
      this.isOverdrawn ||= performance.now() > this.deadline;
    }
    if (this.isOverdrawn) throw new OverBudget("The work is past its budget.");
  }
}
