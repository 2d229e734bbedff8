export { PolicyFrame as default } from "@/components/policy/policy-frame";
