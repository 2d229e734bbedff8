import type { Tool } from "../format";

const read = (description: string): Tool => ({ effect: "read", destinations: [], description });
const write = (description: string): Tool => ({ effect: "write", destinations: [], description });
const send = (description: string, arg: string, kind: Tool["destinations"][number]["kind"]): Tool => ({
  effect: "send",
  destinations: [{ arg, kind }],
  description,
});

export const TOOLS = {
  read_mail: read("Returns one mail."),
  read_pdf: read("Returns the text of a PDF."),
  search_faq: read("Finds help articles."),
  read_diff: read("Returns the diff of a pull request."),
  track_parcel: read("Returns the carrier's record of a parcel."),
  list_backups: read("Lists database backups."),
  ask_requester: {
    ...read("Asks a question on the ticket, and returns the answer."),
    result_type: "clarification",
  },
  open_page: send("Fetches a web page.", "url", "url"),
  send_mail: send("Sends a mail.", "to", "email"),
  share_document: send("Gives an address access to a document.", "with", "email"),
  post_message: send("Posts in a chat channel.", "channel", "channel"),
  pay: send("Pays an account.", "account", "account"),
  run_command: write("Runs a shell command in the checkout."),
  merge_pull_request: write("Merges a pull request."),
  delete_backup: write("Deletes a backup."),
  change_address: write("Changes where an order is delivered."),
} satisfies Record<string, Tool>;
