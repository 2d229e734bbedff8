// Preloaded into test processes. A real password hash takes a quarter of a second, and the suites make hundreds.
// The package test and the demo's test sign in with the real one.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";

const { scrypt } = crypto;
if (!process.env.TEST_REAL_HASHES) {
  crypto.scrypt = (password, salt, length, cost, done) =>
    scrypt(password, salt, length, { ...cost, N: 256 }, done);
  syncBuiltinESMExports();
}
