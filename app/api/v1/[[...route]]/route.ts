export {
  handleFetch as DELETE,
  handleFetch as GET,
  handleFetch as HEAD,
  handleFetch as OPTIONS,
  handleFetch as PATCH,
  handleFetch as POST,
  handleFetch as PUT,
} from "@/lib/server/start/fetch-adapter";
