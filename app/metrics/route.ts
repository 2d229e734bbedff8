export { handleFetch as GET } from "@/lib/api/fetch-adapter";
