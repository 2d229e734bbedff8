import { expect, signIn, test } from "./support/fixtures";

test("the playground names the rule that stops a call, and a roll-back lifts it", async ({
  page,
  admin,
  agent,
}) => {
  const good = await admin("GET", "/policy");
  // biome-ignore lint/suspicious/noThenProperty: a rule's field
  const rules = [{ id: "bulk", when: "args.count > 10", then: "deny" }];
  await admin("PUT", "/policy", { ...good.policy, rules });
  const stopped = await agent.submit();
  await signIn(page);

  await page.goto(`/policy/playground?call=${stopped.id}`);
  await expect(page.getByRole("listitem", { name: "Rules" })).toContainText(/Refuses.*bulk.*count/);
  await page.getByLabel("Call", { exact: true }).selectOption("imagined");
  await page.getByRole("textbox", { name: "Arguments" }).fill('{"count": 1}');
  await page.getByRole("button", { name: "Explain" }).click();
  await expect(page.getByText("Allowed without a person")).toBeVisible();

  await page.getByRole("link", { name: "Versions" }).click();
  await expect(page.getByRole("group", { name: "Differences" })).toContainText("+  - id: bulk");
  const rollBack = { name: "Roll back" };
  await page
    .getByRole("listitem", { name: `Version ${good.version}`, exact: true })
    .getByRole("button", rollBack)
    .click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.locator(`a[href$="${stopped.id}"]`)).toBeVisible();

  const meanwhile = await admin("PUT", "/policy", { ...good.policy, rules, limits: [] });
  await dialog.getByRole("button", rollBack).click();
  await expect(dialog.getByRole("alert")).toContainText("nothing was saved");
  expect((await admin("GET", "/policy")).version).toBe(meanwhile.version);

  await dialog.getByRole("button", { name: "Compare with" }).click();
  await dialog.getByRole("button", rollBack).click();
  await expect(dialog).toBeHidden();
  expect((await admin("GET", "/policy")).policy).toEqual(good.policy);
  const held = await agent.submit();
  expect(held.status).toBe("pending");
  await admin("POST", `/calls/${held.id}/decision`, { decision: "deny", args_digest: held.args_digest });
});
