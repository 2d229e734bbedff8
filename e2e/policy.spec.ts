import AxeBuilder from "@axe-core/playwright";
import { Client, ok } from "@/test/support/client";
import { ADMIN, expect, freshTest, signIn, test } from "./support/fixtures";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const field = (page, name) => page.getByRole("dialog").getByLabel(name, { exact: true });
const openTab = (page, name) => page.getByRole("main").getByRole("link", { name, exact: true }).click();

async function apply(page) {
  await button(page, "Apply to draft").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

async function save(page) {
  await page.getByRole("button", { name: "Save as version" }).click();
  await expect(page.getByText("Unsaved changes")).toHaveCount(0);
}

async function expectAccessible(page, within = "main") {
  expect((await new AxeBuilder({ page }).include(within).analyze()).violations).toEqual([]);
}

freshTest("from an empty install to a rule that stops a call, and back", async ({ page, server }) => {
  await page.goto(server.setupUrl);
  for (const label of ["Name", "Email", "Password"])
    await page.getByLabel(label).fill(ADMIN[label.toLowerCase()]);
  await button(page, "Create admin").click();
  await page.getByRole("link", { name: "Skip for now" }).click();
  await page.getByRole("link", { name: "Policy", exact: true }).click();

  await button(page, "Add tool").click();
  await field(page, "Name").fill("pay");
  await field(page, "Effect").selectOption("send");
  await field(page, "JSON Schema").fill('{"type": "object", "required": ["to", "amount"]}');
  await button(page, "Add destination").click();
  await field(page, "Path of destination 1").fill("/to");
  await field(page, "Approval").selectOption("never");
  await expectAccessible(page, "[role=dialog]");
  await apply(page);
  await openTab(page, "Agents");
  await button(page, "Add agent").click();
  await field(page, "Name").fill("billing-bot");
  await field(page, "pay").check();
  await apply(page);

  // The allowlist saves a version of its own under the draft.
  await page.getByRole("link", { name: "Allowlist" }).click();
  await page.getByLabel("Destination", { exact: true }).fill("*@supplier.example");
  await button(page, "Add").click();
  await expect(page.getByRole("row", { name: "*@supplier.example" })).toBeVisible();
  await page.goto("/policy");
  await button(page, "Review and save").click();
  await save(page);

  const created = await page.request.post("/api/v1/keys", {
    data: { kind: "app", name: "Billing", agent: "billing-bot" },
    headers: { Origin: server.url },
  });
  const app = Client.bearer(server.url, (await created.json()).key);
  const call = async (tool, args) => {
    const session = await ok(
      app.send("POST", "/sessions", { principal: { id: "clerk" }, intent: "Pay the invoice" }),
    );
    return ok(app.send("POST", `/sessions/${session.id}/calls`, { tool, args }));
  };
  const pay = (amount, to = "billing@supplier.example") => call("pay", { to, amount });
  const large = await pay(20_000);
  expect(large.decision).toBe("ALLOW");
  expect((await pay(5, "billing@elsewhere.example")).decision).toBe("DENY_EGRESS");
  expect((await call("pay", {})).decision).toBe("DENY_ARGS");

  await openTab(page, "Rules");
  await button(page, "Add rule").click();
  await field(page, "Name").fill("large-payment");
  await button(page, "Edit as CEL").click();
  await field(page, "When").fill("args.amount > 10000 && taintd");
  await expect(page.getByRole("dialog").locator("mark")).toHaveText("taintd");
  await expect(field(page, "When")).toHaveAccessibleDescription(/Problem.*taintd/);
  await button(page, "Apply to draft").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("taintd");
  await expectAccessible(page, "[role=dialog]");
  await field(page, "When").fill("args.amount > 10000");
  await field(page, "Then").selectOption("deny");
  await apply(page);
  await expectAccessible(page);

  await button(page, "Review and save").click();
  const changed = page.getByRole("region", { name: "What would change" }).getByRole("listitem");
  await expect(changed.filter({ has: page.locator(`[href="/approvals/${large.id}"]`) })).toContainText(
    /Allowed.*Refused/,
  );
  await expectAccessible(page, "[role=dialog]");
  expect((await pay(20_000)).decision).toBe("ALLOW");
  await save(page);
  expect((await pay(20_000)).decision).toBe("DENY_POLICY");
  expect((await pay(50)).decision).toBe("ALLOW");

  await openTab(page, "Versions");
  await page
    .getByRole("listitem", { name: "Version 2", exact: true })
    .getByRole("button", { name: "Roll back" })
    .click();
  await expect(button(page.getByRole("dialog"), "Roll back")).toBeInViewport();
  await button(page.getByRole("dialog"), "Roll back").dblclick();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(page.getByRole("listitem", { name: /^Version/ })).toHaveCount(4);
  expect((await pay(20_000)).decision).toBe("ALLOW");

  expect((await call("read_invoice", { id: "4417" })).decision).toBe("DENY_TOOL");
  await page.goto("/policy/suggestions");
  await page.getByRole("button", { name: "Add to draft: Give read_invoice" }).click();
  await openTab(page, "Tools");
  await button(page, "Edit read_invoice").click();
  await expect(field(page, "JSON Schema")).toHaveValue(/id:/);
  await field(page, "Effect").selectOption("read");
  await field(page, "Approval").selectOption("never");
  await apply(page);
  await openTab(page, "Limits");
  await button(page, "Add limit").click();
  await field(page, "Name").fill("one-read");
  await field(page, "read_invoice").check();
  await field(page, "Maximum").fill("1");
  await field(page, "Then").selectOption("deny");
  await apply(page);
  await button(page, "Review and save").click();
  await save(page);
  expect((await call("read_invoice", { id: "4417" })).decision).toBe("ALLOW");
  expect((await call("read_invoice", { id: "4418" })).decision).toBe("DENY_POLICY");
});

test.describe("on a policy in use", () => {
  let original: unknown;
  test.beforeEach(async ({ page, admin }) => {
    original = (await admin("GET", "/policy")).policy;
    await signIn(page);
  });
  test.afterEach(({ admin }) => admin("PUT", "/policy", original));

  test("two admins do not overwrite each other", async ({ page, admin }) => {
    const current = async () => (await admin("GET", "/policy")).policy;
    const otherAdminSaves = async (edit) => {
      const policy = await current();
      edit(policy);
      await admin("PUT", "/policy", policy);
    };
    const describeMail = async (text) => {
      await button(page, "Edit send_email").click();
      await field(page, "Description").fill(text);
      await apply(page);
      await button(page, "Review and save").click();
    };
    await page.route("**/api/v1/events", () => {});
    await page.goto("/policy");

    await describeMail("Mine");
    await otherAdminSaves((policy) => Object.assign(policy.tools, { search: { effect: "read" } }));
    await page.getByRole("button", { name: "Save as version" }).click();
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("Someone else");
    await save(page);
    expect((await current()).tools).toMatchObject({
      send_email: { description: "Mine" },
      search: { effect: "read" },
    });

    await describeMail("Mine again");
    await otherAdminSaves((policy) => Object.assign(policy.tools.send_email, { description: "Theirs" }));
    // The reload after the last save may have brought the other's version already.
    const conflict = page.getByRole("dialog").getByRole("group", { name: "Tool “send_email” › Description" });
    const saving = page.getByRole("button", { name: "Save as version" });
    await expect(async () => {
      if (!(await conflict.isVisible())) await saving.click({ timeout: 2000 });
      await expect(conflict).toBeVisible({ timeout: 2000 });
    }).toPass();
    expect((await current()).tools.send_email.description).toBe("Theirs");
    await button(page, "Keep mine").click();
    await save(page);
    expect((await current()).tools.send_email.description).toBe("Mine again");
  });

  test("a rename meets another admin's edits, and the screens say what is so", async ({
    page,
    admin,
    agent,
  }) => {
    const current = async () => (await admin("GET", "/policy")).policy;
    const entry = (match) => ({ kind: "email", match, tool: "send_email" });
    const start = await current();
    start.data = { allow: [{ detector: "card", tools: ["send_email"] }] };
    start.egress = { allow: [entry("customer@example.com"), entry("old@example.com")] };
    const { version } = await admin("PUT", "/policy", start);
    await admin("POST", "/keys", { kind: "executor", name: "Mailer", tools: ["send_email"] });
    await agent.submit();

    await page.goto("/policy");
    await button(page, "Edit send_email").click();
    await field(page, "Name").fill("send_mail");
    await expect(page.getByRole("dialog")).toContainText("The executor key “Mailer” is for “send_email”");
    start.tools.send_email.reviewers = { exclude_principal: true, group: "support" };
    start.egress.allow.pop();
    start.limits = [
      {
        ...JSON.parse('{"then": "ask"}'),
        id: "none",
        tools: ["send_email"],
        window: 60,
        max: 0,
        quorum: 2,
        group: "finance",
      },
    ];
    await admin("PUT", "/policy", start);
    await apply(page);
    await expect(page.getByText(`Version ${version + 1} is in force`)).toBeVisible();

    await button(page, "Remove send_mail").click();
    await button(page, "Remove from draft").dblclick();
    await button(page, "Undo").click();
    await button(page, "Review and save").click();
    await expect(page.getByRole("dialog")).toContainText("of support-bot will still be refused send_mail");
    await page.getByRole("button", { name: "Save as version" }).dblclick();
    await expect(page.getByText(`Version ${version + 2} is in force`)).toBeVisible();
    expect(await current()).toMatchObject({
      tools: { send_mail: { reviewers: { exclude_principal: true } } },
      limits: [{ tools: ["send_mail"] }],
      data: { allow: [{ tools: ["send_mail"] }] },
      egress: { allow: [{ match: "customer@example.com", tool: "send_mail" }] },
    });

    await openTab(page, "Playground");
    const answer = page.getByRole("region", { name: "Explanation" }).getByRole("status");
    await page.getByLabel("Tool", { exact: true }).selectOption("send_mail");
    await page
      .getByLabel("Arguments")
      .fill('{"to": ["customer@example.com"], "subject": "Hi", "body": "Hi"}');
    await button(page, "Explain").click();
    await expect(answer).toContainText(/Refused.*principal's email/);
    await page.getByLabel("Principal").fill('{"email": "user@example.com"}');
    await expect(answer).toHaveCount(0);
    await button(page, "Explain").click();
    await expect(answer).toContainText("at least 2 different people");
    await expect(answer).toContainText("cannot be approved");

    await openTab(page, "Versions");
    await expect(page.getByRole("listitem", { name: `Version ${version + 2}` })).toContainText(
      "Renamed the tool “send_email” to “send_mail”.",
    );
    await button(page, "Compare versions").click();
    await field(page, "From").selectOption(String(version));
    await expect(page.getByRole("dialog")).toContainText("Took old@example.com off the allowlist.");
  });

  test("a waiver from the builder lets a refund run only within its bounds", async ({
    page,
    admin,
    server,
  }) => {
    await admin("PUT", "/policy", {
      tools: { refund: { effect: "write", internal: true } },
      agents: { shop: { tools: ["refund"] } },
    });
    const { key } = await admin("POST", "/keys", { kind: "app", name: "Shop", agent: "shop" });
    const app = Client.bearer(server.url, key);
    const refund = async (amount, { customer = "user-1", total = 80 } = {}) => {
      const session = await ok(
        app.send("POST", "/sessions", { principal: { id: "user-1" }, intent: "Refund me" }),
      );
      const sent = { tool: "refund", args: { amount }, facts: { order: { customer, total } } };
      const call = await ok(app.send("POST", `/sessions/${session.id}/calls`, sent));
      const { confirmation_id } = call;
      if (confirmation_id) await ok(app.send("POST", "/confirmations/redeem", { ...sent, confirmation_id }));
      return admin("GET", `/calls/${call.id}`);
    };
    const deny = ({ id, args_digest }) =>
      admin("POST", `/calls/${id}/decision`, { decision: "deny", args_digest });
    const denied = await refund(20);
    await deny(denied);

    await page.goto("/policy/waivers");
    await button(page, "Add waiver").click();
    await field(page, "Name").fill("small-refund");
    await field(page, "Tool pattern").fill("refund*");
    await button(page, "Add pattern").click();
    const fillRow = async (place, [about, path, operator, against, value]) => {
      if (place > 1) await button(page, "Add condition").click();
      const control = (name) => field(page, `Condition ${place}`).getByLabel(name, { exact: true });
      await control("About").selectOption({ label: about });
      await control("Field").fill(path);
      await control("Operator").selectOption({ label: operator });
      await control("Compared with").selectOption({ label: against });
      await control("Value").fill(value);
    };
    await expect(page.locator('datalist option[value="order.total"]')).toHaveCount(1);
    await fillRow(1, ["Fact", "order.customer", "is", "Principal", "id"]);
    await fillRow(2, ["Argument", "amount", "is at most", "Fact", "order.total"]);
    await fillRow(3, ["Argument", "amount", "is at most", "Value", "a hundred"]);
    await button(page, "Apply to draft").click();
    await button(page, "Edit as CEL").click();
    await expect(field(page, "Condition 3").getByLabel("Value")).toHaveAccessibleDescription(/not a number/);
    await field(page, "Condition 3").getByLabel("Value").fill(" $100 ");
    await button(page, "Add “amount is above 0”").click();
    await expectAccessible(page, "[role=dialog]");
    await button(page, "Edit as CEL").click();
    await expect(field(page, "When")).toHaveValue(
      "facts.order.customer == principal.id && args.amount > 0 && args.amount <= facts.order.total && args.amount <= 100",
    );
    await button(page, "Use the builder").click();
    await apply(page);

    await button(page, "Review and save").click();
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("1 call that a person denied");
    await save(page);
    expect(await refund(79.5)).toMatchObject({ status: "redeemed", waived_by: "small-refund" });
    const outside = [
      await refund(81),
      await refund(101, { total: 500 }),
      await refund(-5),
      await refund(5, { customer: "user-2" }),
    ];
    expect(outside.map(({ status }) => status)).toEqual(Array(4).fill("pending"));
    for (const call of outside) await deny(call);

    await page.goto(`/policy/playground?call=${outside[0].id}`);
    await expect(page.getByRole("listitem", { name: "small-refund" })).toContainText(
      "Not met: amount is at most the fact order.total",
    );
  });

  test("unfinished YAML names its line, outlives a reload and cannot be saved", async ({ page, admin }) => {
    await page.goto("/policy/yaml");
    const yaml = page.getByLabel("Policy as YAML");
    const text = "agents: {}\ntools:\n  search:\n    effect: reed\n";
    await yaml.fill(text);
    await expect(page.getByRole("main").getByRole("status")).toContainText("Line 4");
    await expect(button(page, "Review and save")).toBeDisabled();

    const warned = page.waitForEvent("dialog").then((dialog) => dialog.accept());
    await yaml.click();
    await Promise.all([warned, page.reload()]);
    await expect(yaml).toHaveValue(text);
    await expectAccessible(page);
    await yaml.fill(text.replace("reed", "read"));
    await button(page, "Review and save").click();
    await save(page);
    expect((await admin("GET", "/policy")).policy).toEqual({
      agents: {},
      tools: { search: { effect: "read" } },
    });
  });
});
