import { ADMIN, expect, signIn, submitSignIn, test } from "./support/fixtures";

test("a deep link leads through sign-in to its call", async ({ page, agent }) => {
  const call = await agent.submit();
  await page.goto(call.review_url);
  await submitSignIn(page, { ...ADMIN, email: " Admin@Example.com " });
  await expect(page.getByRole("button", { name: "Approve" })).toBeVisible();
  await expect(page).toHaveURL(call.review_url);
});

test("sign-in never returns to another origin, and signing out ends the session", async ({
  page,
  server,
}) => {
  // The same server under its other name stands in for another site.
  const elsewhere = `//localhost:${new URL(server.url).port}/keys`;
  await page.goto(`/sign-in?${new URLSearchParams({ callbackUrl: elsewhere })}`);
  await submitSignIn(page, ADMIN);
  await expect(page).toHaveURL(`${server.url}/`);

  await page.route("**/api/v1/me/sign-in", (route) => route.abort(), { times: 1 });
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByText("You are still signed in")).toBeVisible();
  expect((await page.request.get("/api/v1/me")).status()).toBe(200);

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL(/\/sign-in/);
  expect((await page.request.get("/api/v1/me")).status()).toBe(401);
});

test("a lapsed session leads to sign-in and back", async ({ page, agent }) => {
  await signIn(page);
  await page.goto("/keys");
  await expect(page.getByRole("table", { name: "Keys", exact: true })).toBeVisible();
  await page.context().clearCookies();
  // The new call makes the page ask the server again.
  await agent.submit();
  await submitSignIn(page, ADMIN);
  await expect(page).toHaveURL("/keys");
});

test("an invited reviewer chooses a password and gets no admin screens", async ({ page, admin }) => {
  const invited = await admin("POST", "/users", {
    email: "invited@example.com",
    name: "Invited",
    role: "reviewer",
  });
  await page.goto(invited.invitation_url);
  await expect(page.getByText("You are invited as invited@example.com")).toBeVisible();
  await page.getByLabel("Password").fill("a chosen password");
  await page.getByRole("button", { name: "Join" }).click();
  await expect(page.getByRole("navigation", { name: "Main" }).getByRole("link")).toHaveText([
    /Inbox/,
    "History",
    "Sessions",
    "Remembered",
  ]);
  await page.goto("/keys");
  await expect(page.getByText("Your role cannot open this page")).toBeVisible();
});

test("a forgotten password leads to a reset link, which works once", async ({ page, admin }) => {
  const person = { email: "forgetful@example.com", password: "the new password" };
  const { id } = await admin("POST", "/users", { ...ADMIN, email: person.email, role: "reviewer" });
  await page.goto("/sign-in");
  await page.getByRole("link", { name: "Forgot your password?" }).click();
  await expect(page.getByText("Reset sign-in")).toBeVisible();

  const reset = async () => (await admin("POST", `/users/${id}/invitation`)).invitation_url;
  const [replaced, link] = [await reset(), await reset()];
  await page.goto(link);
  await expect(page.getByText(`The sign-in of ${person.email} was reset`)).toBeVisible();
  await page.getByLabel("New password").fill(person.password);
  await page.getByRole("button", { name: "Save and sign in" }).click();
  await expect(page).toHaveURL("/");
  await signIn(page, person);
  for (const spent of [link, replaced]) {
    await page.goto(spent);
    await expect(page.getByRole("heading", { name: "This link no longer works" })).toBeVisible();
    await expect(page.getByLabel("Password")).toHaveCount(0);
  }
});

test("repeated failures slow sign-in, even with the right password", async ({ page, addPerson }) => {
  const person = await addPerson("reviewer");
  const alert = page.getByRole("main").getByRole("alert");
  await page.goto("/sign-in");
  await submitSignIn(page, { ...person, password: "wrong password" });
  await expect(alert).toContainText("do not match");
  await expect(async () => {
    await submitSignIn(page, { ...person, password: "wrong password" });
    expect(await alert.innerText()).toMatch(/Too many failed attempts. Try again in \d+/);
  }).toPass({ intervals: [0], timeout: 30_000 });

  await submitSignIn(page, person);
  await expect(alert).toContainText("Too many failed attempts");
  expect((await page.request.get("/api/v1/me")).status()).toBe(401);
});
