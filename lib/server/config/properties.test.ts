import * as fc from "fast-check";
import { expect, test } from "vitest";
import { StartupError } from "@/lib/shared/startup-error";
import { holds, textFrom } from "@/test/support/properties";
import { readSettings } from "./settings";

test("quotes, spaces and line ends around a value change nothing", async () => {
  const wrap = fc.constantFrom("$", " $ ", '"$"', "'$'\r\n", "$\n");
  await holds(
    fc.property(
      fc.integer({ min: 1, max: 65535 }),
      fc.nat(1e9),
      fc.domain(),
      wrap,
      (port, rate, domain, shape) => {
        const typed = (value: string) => shape.replace("$", value);
        const url = `https://www.${domain.replaceAll("xn--", "")}`;
        const env = {
          PORT: typed(`${port}`),
          COUNTERSIGN_RATE_LIMIT: typed(rate.toLocaleString("en")),
          COUNTERSIGN_URL: typed(`${url.toUpperCase()}/`),
        };
        expect(readSettings(env)).toMatchObject({ port, rateLimit: rate, url });
      },
    ),
  );
});

test("any value is taken, or refused with the variable's name", async () => {
  const name = fc.constantFrom(
    ..."PORT HOST COUNTERSIGN_URL DATABASE_URL COUNTERSIGN_DATA_DIR COUNTERSIGN_PASSWORDS COUNTERSIGN_ADMIN_EMAIL COUNTERSIGN_OIDC_ISSUER COUNTERSIGN_OIDC_DOMAIN SLACK_API_URL SLACK_CHANNEL".split(
      " ",
    ),
  );
  await holds(
    fc.property(
      name,
      textFrom(
        ["https://", "http:", "postgres://", "a", ".", ":", "/", "@", "[", "]", "1", '"', " ", "~", "%"],
        6,
      ),
      (variable, value) => {
        try {
          readSettings({ [variable]: value });
        } catch (error) {
          expect(error).toBeInstanceOf(StartupError);
          expect((error as Error).message).toMatch(variable.includes("OIDC") ? "COUNTERSIGN_OIDC" : variable);
        }
      },
    ),
  );
});
