import { invoiceService } from "./service";

const {
  COUNTERSIGN_URL: url = "http://localhost:3000",
  COUNTERSIGN_KEY: key,
  PORT: port = "3100",
} = process.env;
if (!key) {
  console.error("Set COUNTERSIGN_KEY to an executor key for read_invoice.");
  process.exit(1);
}
invoiceService({ url, key }).listen(Number(port), "127.0.0.1", () => {
  console.log(`Invoices are at http://127.0.0.1:${port}/invoice and /export.csv`);
});
