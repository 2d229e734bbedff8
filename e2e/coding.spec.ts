import AxeBuilder from "@axe-core/playwright";
import { Client, ok } from "@/test/support/client";
import { expect, signIn, test } from "./support/fixtures";

const LINES = Array.from({ length: 26 }, (_, at) =>
  at === 14 ? "  if (!user.isAdmin) return deny();" : `  step(${at});`,
);
const TOOLS = {
  Edit: { effect: "write", internal: true },
  "command.outside": { effect: "write", internal: true },
};

test("a coding agent's edit is a diff that can be edited, and stepping outside says so", async ({
  page,
  admin,
  server,
}) => {
  const { policy } = await admin("GET", "/policy");
  await admin("PUT", "/policy", {
    ...policy,
    tools: { ...policy.tools, ...TOOLS },
    agents: { ...policy.agents, coder: { tools: Object.keys(TOOLS) } },
  });
  const app = Client.bearer(
    server.url,
    (await admin("POST", "/keys", { kind: "app", name: "Coder", agent: "coder" })).key,
  );
  const session = await ok(app.post("/sessions", { principal: { id: "dev" }, intent: "Fix the login." }));
  const submit = (tool, args, facts) => ok(app.post(`/sessions/${session.id}/calls`, { tool, args, facts }));
  const old_string = LINES.join("\n");
  const edit = await submit(
    "Edit",
    { file_path: "/shop/auth.ts", old_string, new_string: old_string.replace("!", ""), replace_all: true },
    {
      sandboxed: false,
      workspace: "/shop",
      paths: [{ real: "/srv/auth.ts", name: "auth.ts", inside: false }],
    },
  );
  await signIn(page);
  await page.goto(edit.review_url);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Edit /shop/auth.ts");
  await expect(page.locator("del")).toHaveText(["!"]);
  await expect(page.getByText("Replaces every occurrence")).toBeVisible();
  await expect(page.getByRole("region", { name: "Current state" })).toContainText(
    "Outside the workspace: /srv/auth.ts",
  );
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.getByRole("button", { name: "Show 11 unchanged lines" }).click();
  await expect(page.locator("[data-line]")).toHaveCount(27);

  await page.getByRole("button", { name: "Edit" }).click();
  const new_string = old_string.replace("deny", "refuse");
  await page.getByRole("dialog").getByLabel("new_string").fill(new_string);
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /approve/i })
    .click();
  await expect(page.locator("ins")).toHaveText(["refuse"]);
  expect(await ok(app.get(`/calls/${edit.id}`))).toMatchObject({ status: "approved", args: { new_string } });

  const run = { id: "r1", command: "claude", workspace: "/shop" };
  const push = await submit(
    "command.outside",
    { command: "git push", cwd: "/shop" },
    { run, words: ["git", "push"] },
  );
  await page.goto(push.review_url);
  await expect(page.getByText("outside the sandbox, with the user's credentials")).toBeVisible();
  await expect(page.getByText("Wanted by")).toContainText("claude in /shop");
  await ok(app.delete(`/sessions/${session.id}`));
  await admin("PUT", "/policy", policy);
});
