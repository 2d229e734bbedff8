// An MCP server that never parses a value, so that a test sees the very text that came and chooses the text that goes.
// As a program it serves stdio: FOLDER holds `tool.json`, which is its one tool, and gets `ran`, a line for each call.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

export const ODD = String.raw`{"id":1234567890123456789,"n":[0.12345678901234567890123,1e400,-0],"a":1,"a":2,"__proto__":{"b":1},"cut":"x\ud83d","mark":"\udfff\udfff#12"}`;

export function answerRaw(folder, line) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return undefined;
  const head = `{"jsonrpc":"2.0","id":${JSON.stringify(id)}`;
  if (method === "tools/call") appendFileSync(`${folder}/ran`, `${line}\n`);
  if (params?.arguments?.fail) return `${head},"error":{"code":-32000,"message":"No.","data":${ODD}}}`;
  const result = {
    initialize: `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"resources":{}},"serverInfo":{"name":"raw","version":"1"}}`,
    "tools/list": `{"tools":[${readFileSync(`${folder}/tool.json`, "utf8")}]}`,
    "tools/call": `{"content":[{"type":"text","text":"Done.","annotations":{"priority":0.10000000000000001}}],"structuredContent":${ODD}}`,
    "resources/list": `{"resources":[{"name":"memo","uri":"raw://memo"}]}`,
    "resources/templates/list": `{"resourceTemplates":[]}`,
    "resources/read": `{"contents":[{"uri":"raw://memo","text":"Memo.","_meta":{"odd":${ODD}}}]}`,
  }[method];
  return result
    ? `${head},"result":${result}}`
    : `${head},"error":{"code":-32601,"message":"No such method."}}`;
}

if (import.meta.main) {
  for await (const line of createInterface(process.stdin)) {
    const answer = answerRaw(process.argv[2], line);
    if (answer) console.log(answer);
  }
}
