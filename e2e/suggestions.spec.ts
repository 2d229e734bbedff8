import AxeBuilder from "@axe-core/playwright";
import { Client, ok } from "@/test/support/client";
import { ADMIN, expect, freshTest as test } from "./support/fixtures";

const TEAM = "<b>team</b>";

test("from an empty policy: observe an agent, accept suggestions, and enforce", async ({ page, server }) => {
  const button = (name) => page.getByRole("button", { name });
  const openTab = (name) => page.getByRole("main").getByRole("link", { name, exact: true }).click();
  await page.goto(server.setupUrl);
  for (const field of ["Name", "Email", "Password"])
    await page.getByLabel(field).fill(ADMIN[field.toLowerCase()]);
  await button("Create admin").click();
  await page.getByLabel("Observe an agent for a week").check();
  await page.getByLabel("Agent name").fill("helper");
  await button("Start observing").click();
  const app = Client.bearer(server.url, (await page.locator("pre").innerText()).split("=")[1].trim());

  const run = async (tool, args) => {
    const intent = `Credit the ${TEAM} account, and mail lee@partner.example about it.`;
    const provenance = [{ id: "ticket", content: "The parcel came late." }];
    const session = await ok(app.post("/sessions", { principal: { id: "ann" }, intent, provenance }));
    const call = await ok(app.post(`/sessions/${session.id}/calls`, { tool, args }));
    const { confirmation_id } = call;
    if (confirmation_id) await ok(app.post("/confirmations/redeem", { confirmation_id, tool, args }));
    return (await ok(app.get(`/calls/${call.id}`))).status;
  };
  const credit = (amount, account_name = TEAM) => run("credit", { account_name, amount });
  const mail = (to) => run("send_email", { to: [to], body: `Credited at ${performance.now()}.` });
  for (const amount of [10, 10, 10, 40, 40, 40, 9000]) {
    await run("get_order", { id: `A-${amount}` });
    await credit(amount);
    await mail("lee@partner.example");
  }

  await page.goto("/policy/suggestions");
  await button("Add all 3 tools").click();
  const waiver = page.getByRole("listitem", { name: "Let credit run unasked" });
  await expect(waiver).toContainText(/<b>team<\/b>.*at most 40.*spared 6 reviews.*only from observed calls/);
  await waiver.getByRole("button", { name: "Calls" }).click();
  await expect(waiver.getByRole("link")).toHaveCount(6);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  for (const title of ["List lee@partner.example", "Let credit run", "Let send_email run"])
    await button(`Add to draft: ${title}`).click();
  await expect(page.getByText("Nothing to suggest")).toBeVisible();
  expect((await (await page.request.get("/api/v1/policy")).json()).policy.tools).toEqual({});

  await openTab("Waivers");
  await button("Edit send-email-as-usual").click();
  await expect(page.getByRole("list", { name: "Conditions" }).getByRole("listitem")).toHaveCount(4);
  await page.keyboard.press("Escape");
  await openTab("Agents");
  await button("Enforce: helper").click();
  await button("Review").click();
  await button("Save as version").click();
  await expect(page.getByText("Unsaved changes")).toHaveCount(0);

  const usual = [await run("get_order", { id: "B-1" }), await credit(25), await mail("lee@partner.example")];
  expect(usual).toEqual(["redeemed", "redeemed", "redeemed"]);
  expect([await credit(9000), await credit(-25), await credit(25, "other")]).toEqual([
    "pending",
    "pending",
    "pending",
  ]);
  expect([await mail("eve@partner.example"), await run("wipe", {})]).toEqual(["denied", "denied"]);
});
