// The server for the Python package's tests. It prints how to reach it, and stops when its input closes.
import { startServer } from "./server";

const server = await startServer();
console.log(JSON.stringify({ url: server.url, headers: server.admin.headers }));
process.stdin.resume().on("end", () => void server.stop().finally(() => process.exit()));
