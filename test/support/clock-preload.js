// Loaded ahead of a server by clock.ts. It moves the time of day, as NTP or an admin would, and leaves timers alone.
import { openSync, readSync } from "node:fs";

const file = openSync(process.env.CLOCK_OFFSET_FILE);
const offset = new Float64Array(1);
const realNow = Date.now;

// Read each time, so that a step takes effect in every thread at the moment that it is written.
Date.now = () => {
  readSync(file, offset, { position: 0 });
  return realNow() + offset[0];
};
globalThis.Date = new Proxy(Date, {
  construct: (real, given, made) => Reflect.construct(real, given.length > 0 ? given : [real.now()], made),
});
Date.prototype.constructor = Date;
