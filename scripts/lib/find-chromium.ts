import { existsSync } from "node:fs";
import path from "node:path";

/** With none on PATH, Playwright uses the browser from `npx playwright install chromium`. */
export function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  // The headless shell comes first: the full browser also builds a window and its toolbar for each test.
  return ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => existsSync(file));
}
