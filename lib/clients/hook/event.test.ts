import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds, json } from "@/test/support/properties";
import { parseEvent, readToolUse } from "./event";

test("any event gives a whole tool use, or an error that says what it lacks", async () => {
  const field = fc.oneof({ arbitrary: fc.string(), weight: 6 }, { arbitrary: json, weight: 1 });
  const input = fc.oneof(fc.dictionary(fc.string(), json), json);
  const event = fc.record({ tool_use_id: field, tool_name: field, cwd: field, tool_input: input });
  await holds(
    fc.property(
      fc.oneof(
        event.map((one) => JSON.stringify(one)),
        json.map((one) => JSON.stringify(one)),
        fc.string(),
      ),
      (text) => {
        let use: ReturnType<typeof readToolUse>;
        try {
          use = readToolUse(parseEvent(text));
        } catch (error) {
          expect(error.message).toMatch(/^The event/);
          return;
        }
        const { tool_use_id, tool_name, tool_input } = JSON.parse(text);
        expect(use).toMatchObject({
          id: String(tool_use_id),
          tool: String(tool_name),
          input: { ...tool_input },
        });
        expect([use.id !== "", use.tool !== "", path.isAbsolute(use.cwd)]).toEqual([true, true, true]);
      },
    ),
  );
});
