// Runs with each test file. Files share a process, so none may leave a spy, a clock or a variable to the next.
import { afterAll, vi } from "vitest";

afterAll(() => {
  vi.restoreAllMocks().useRealTimers().unstubAllEnvs().unstubAllGlobals();
});
