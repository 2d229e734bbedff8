import { globSync } from "node:fs";
import { Client, ok } from "@/test/support/client";
import { signInWithPassword } from "@/test/support/process";
import { MARKER, makeSecretCalls } from "@/test/support/secret-calls";
import { ADMIN, expect, signIn, test } from "./support/fixtures";

const PAGES = globSync("**/page.tsx", { cwd: "app/(console)" }).map(
  (file) => `/${file}`.replace(/\/\([^)]*\)|\/page\.tsx$/g, "") || "/",
);

test("no page shows others' calls, and a requester confirms and stops their own agent", async ({
  page,
  server,
  admin,
}) => {
  const { policy } = await admin("GET", "/policy");
  const add = async (role, groups) => {
    const person = { email: `${crypto.randomUUID()}@example.com`, password: ADMIN.password };
    await admin("POST", "/users", { ...person, name: role, role, groups });
    return person;
  };
  const [finance, support, dev] = await Promise.all([
    add("reviewer", ["finance"]),
    add("reviewer", ["support"]),
    add("requester", []),
  ]);
  const clientOf = async (person?) => Client.cookie(server.url, await signInWithPassword(server.url, person));
  const { world, session, calls } = await makeSecretCalls(await clientOf(), await clientOf(finance));
  const scope = { email: dev.email };
  try {
    expect(PAGES).toContain("/approvals/[id]");
    for (const person of [support, dev]) {
      await signIn(page, person);
      for (const path of PAGES) {
        const id = path.startsWith("/sessions") ? session.id : calls.waiting.id;
        expect(await (await page.request.get(path.replace("[id]", id))).text(), path).not.toContain(MARKER);
      }
      await page.goto(`/approvals/${calls.waiting.id}`);
      await expect(page.getByText(/not found/i)).toBeVisible();
      await page.goto(`/sessions/${session.id}`);
      await expect(page.getByText("Session not found")).toBeVisible();
    }

    const own = await world.openSession({ principal: { id: "dev", ...scope } });
    const [confirmed, stopped] = [await own.submit("push", { n: 1 }), await own.submit("push", { n: 2 })];
    await page.goto(`/approvals/${confirmed.id}`);
    await page
      .getByRole("button", { name: /^Approve/ })
      .first()
      .click();
    await expect.poll(async () => (await world.read(confirmed)).status).toBe("approved");
    await expect(page.getByRole("navigation").getByRole("link", { name: "Dashboard" })).toHaveCount(0);

    await page.getByRole("button", { name: "Stop my agents" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Stop my agents" }).click();
    await expect(page.getByText(`engaged for agents of ${dev.email}`)).toBeVisible();
    expect((await world.read(stopped)).status).toBe("cancelled");
    expect((await world.read(calls.waiting)).status).toBe("pending");
    await expect(page.locator("body")).not.toContainText(MARKER);
  } finally {
    await admin("PUT", "/kill-switch", { engaged: false, scope });
    await ok(world.app.delete(session.path));
    await admin("PUT", "/policy", policy);
  }
});
