// Double clicks, impatient keys, and a second admin who acts meanwhile.
import { expect, signIn, test } from "./support/fixtures";

test.beforeEach(({ page }) => signIn(page));

test("a double click makes one key, for a tool that exists", async ({ page, admin }) => {
  await page.goto("/keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Name").fill("Made once");
  await page.getByLabel("Kind").selectOption("executor");
  const tools = page.getByLabel("Tools");
  await tools.fill("send_emial");
  await tools.press("Enter");
  await expect(tools).toHaveAccessibleDescription(/^Tools: The policy has no tool “send_emial”/);
  await tools.fill("Send email");
  await page.getByRole("button", { name: "Create key" }).dblclick();
  await expect(page.locator("pre")).toContainText("cs_executor_");
  const { data } = await admin("GET", "/keys");
  expect(data.filter(({ name }) => name === "Made once")).toMatchObject([{ tools: ["send_email"] }]);
});

test("a dialog keeps its meaning, its typing and its link, and saves only what was changed", async ({
  page,
  admin,
}) => {
  const email = `${crypto.randomUUID()}@example.com`;
  const { id } = await admin("POST", "/users", { email, name: "Before", role: "admin", groups: ["finance"] });
  const stored = async () => (await admin("GET", "/users")).data.find((person) => person.id === id);
  async function meanwhile(change) {
    const reloaded = page.waitForResponse("**/api/v1/users?*");
    await admin("PATCH", `/users/${id}`, change);
    await reloaded;
  }
  await page.goto("/people");
  const [row, dialog] = [page.getByRole("row", { name: email }), page.getByRole("dialog")];
  await row.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Name").fill("After");
  await page.getByLabel("Groups").fill("finance, legal");
  await meanwhile({ role: "reviewer", groups: ["support"], name: "Theirs" });
  await page.getByLabel("Name").press("Enter");
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/Someone else .* “Theirs”/);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toBeHidden();
  expect(await stored()).toMatchObject({ name: "After", role: "reviewer", groups: ["support", "legal"] });

  await meanwhile({ disabled: true });
  await row.getByRole("button", { name: "Enable" }).click();
  await meanwhile({ disabled: false });
  await dialog.getByRole("button", { name: "Enable person" }).click();
  await expect(dialog).toBeHidden();
  expect((await stored()).status).not.toBe("disabled");

  const answer = Promise.withResolvers<void>();
  await page.route("**/invitation", (route) => answer.promise.then(() => route.continue()));
  await row.getByRole("button", { name: "Invite again" }).click();
  await page.getByRole("button", { name: "Make a new link" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(dialog).toContainText("cannot be called back");
  answer.resolve();
  await expect(dialog.locator("pre")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(dialog.locator("pre")).toContainText("token=");
});

test("a slow double click removes one entry, which can be put back and tightened by an import", async ({
  page,
  admin,
}) => {
  const { policy } = await admin("GET", "/policy");
  await admin("POST", "/policy/egress/import", { text: "a@slip.example\nb@slip.example", save: true });
  const listed = async () => (await admin("GET", "/policy/egress?q=slip")).data.map(({ entry }) => entry);
  await page.goto("/allowlist");
  await page.getByRole("button", { name: "Remove a@slip.example" }).click();
  const undo = page.getByRole("button", { name: "Undo removing a@slip.example" });
  await expect(undo).toBeEnabled();
  await page.mouse.down();
  await page.mouse.up();
  expect(await listed()).toMatchObject([{ match: "b@slip.example" }]);
  await undo.click();
  await expect.poll(listed).toHaveLength(2);

  await page.setViewportSize({ width: 390, height: 600 });
  await expect(
    page.getByRole("row", { name: "a@slip.example" }).getByText("Remove", { exact: true }),
  ).toBeVisible();
  await page.getByRole("button", { name: "Import" }).click();
  await page
    .getByLabel("List", { exact: true })
    .fill(
      "Owner email,Contact Email,Agent,Contract end\nme@slip.example,a@slip.example,support-bot,2099-03-31",
    );
  await page.getByRole("button", { name: "Preview" }).click();
  await page.getByLabel("Read Contact Email as").selectOption("Destination");
  const save = page.getByRole("button", { name: "Import 1 tightened" });
  await expect(save).toBeInViewport({ ratio: 1 });
  await save.click();
  await expect.poll(listed).toEqual([
    { kind: "email", match: "a@slip.example", agent: "support-bot", expires_at: "2099-03-31T23:59:59Z" },
    { kind: "email", match: "b@slip.example" },
  ]);
  await admin("PUT", "/policy", policy);
});
