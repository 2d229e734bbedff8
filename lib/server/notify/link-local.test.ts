import { expect, test } from "vitest";
import { assertNotLinkLocal } from "./link-local";

test.each(["169.254.0.1", "0xa9fe0001", "2851995649", "169.254.0.1.", "[fe80::1]", "[::ffff:169.254.0.1]"])(
  "%s is refused",
  (host) => expect(() => assertNotLinkLocal("/url", `http://${host}/`)).toThrow("link-local"),
);

test.each(["example.com", "127.0.0.1:8080", "10.0.0.5", "[::1]"])("%s may receive", (host) =>
  expect(() => assertNotLinkLocal("/url", `http://${host}/`)).not.toThrow(),
);
