interface Outline {
  properties?: Record<string, Outline>;
  additionalProperties?: unknown;
  items?: Outline;
}

/** Its message is for the model. */
export class EditRefused extends Error {
  constructor(cause: string) {
    super(`The tool was not run. A reviewer edited the arguments, and its schema refuses them: ${cause}`);
  }
}

/** A framework drops an argument that its tool does not name, so a mistyped edit would run with a default instead. */
export function assertEditIsKept(jsonSchema: unknown, value: unknown): void {
  const { properties, additionalProperties, items } = Object(jsonSchema) as Outline;
  if (Array.isArray(value)) for (const item of value) assertEditIsKept(items, item);
  else if (properties && typeof value === "object" && value !== null) {
    for (const [key, member] of Object.entries(value)) {
      if (Object.hasOwn(properties, key)) assertEditIsKept(properties[key], member);
      else if (!additionalProperties) throw new EditRefused(`it has no ${JSON.stringify(key)}`);
    }
  }
}
