import { onThrowawayServer } from "../demo/throwaway-server";
import { startOrderService } from "./order-service";
import { play } from "./play";

await onThrowawayServer(async (server) => {
  const orders = await startOrderService();
  const waiting = await play(server, orders.url, console.log);
  console.log(`\n${server.signIn}\n  Ledger     ${orders.url}/ledger\n`);
  console.log(
    `Sign in to decide the ${waiting.length} calls that wait. Ctrl-C stops the server and removes its data.\n`,
  );
  await Promise.all(waiting.map((follow) => follow()));
});
