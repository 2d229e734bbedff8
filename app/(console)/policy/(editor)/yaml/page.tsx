import type { Metadata } from "next";

export const metadata: Metadata = { title: "Policy as YAML" };

export { YamlTab as default } from "@/components/policy/yaml-tab";
