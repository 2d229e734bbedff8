export { handleFetch as GET } from "@/lib/server/start/fetch-adapter";
