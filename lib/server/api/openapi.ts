import { z } from "zod";
import { Problem } from "@/lib/core/schema/common";
import { describeAudiences } from "./access";
import { type Endpoint, fullPath, PEOPLE } from "./endpoint";

type Document = Record<string, unknown>;

function jsonSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function parameters({ path, query, headers = {} }: Endpoint): Document[] {
  const text = { type: "string" };
  const { properties = {}, required = [] } = query ? jsonSchema(query, "input") : {};
  return [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      schema: text,
    })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
    ...Object.entries(headers).map(([name, description]) => ({
      name,
      in: "header",
      description,
      schema: text,
    })),
  ];
}

function security({ who }: Endpoint): Document[] {
  if (who.includes("anyone")) return [];
  const schemes = who.map((audience) => (PEOPLE.some((role) => role === audience) ? "cookie" : "bearer"));
  return [...new Set(schemes)].map((scheme) => ({ [scheme]: [] }));
}

function operation(endpoint: Endpoint): Document {
  const body = endpoint.body && { schema: jsonSchema(endpoint.body, "input") };
  const answer = endpoint.answer && { "application/json": { schema: jsonSchema(endpoint.answer, "output") } };
  return {
    operationId: endpoint.name,
    summary: endpoint.summary,
    description: `For ${describeAudiences(endpoint.who)}.`,
    security: security(endpoint),
    parameters: parameters(endpoint),
    requestBody: body && {
      required: true,
      content: { "application/json": body, "application/yaml": endpoint.acceptsYaml && body },
    },
    responses: {
      [endpoint.status ?? 200]: {
        description: "Success",
        content: answer ?? (endpoint.produces && { [endpoint.produces]: {} }),
      },
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

export function openApiDocument(endpoints: readonly Endpoint[], url: string): Document {
  const paths: Record<string, Document> = {};
  for (const endpoint of endpoints) {
    const path = fullPath(endpoint);
    paths[path] = { ...paths[path], [endpoint.method.toLowerCase()]: operation(endpoint) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Countersign", version: "1", license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url }],
    paths,
    components: {
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer", description: "A key or a session token." },
        cookie: { type: "apiKey", in: "cookie", name: "next-auth.session-token" },
      },
      responses: {
        Problem: {
          description: "RFC 9457 problem details with a stable `code`.",
          content: { "application/problem+json": { schema: jsonSchema(Problem, "output") } },
        },
      },
    },
  };
}
