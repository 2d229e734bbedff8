const columns = new Map<string, string>();

function columnOf(field: string): string {
  let column = columns.get(field);
  if (!column) {
    column = field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    columns.set(field, column);
  }
  return column;
}

/** Prisma's rows as JSON keyed by column, for the SQL functions that store many rows in one round trip. */
export function rowsJson(rows: readonly object[]): string {
  return JSON.stringify(
    rows.map((row) => {
      const byColumn: Record<string, unknown> = {};
      for (const [field, value] of Object.entries(row)) if (value !== null) byColumn[columnOf(field)] = value;
      return byColumn;
    }),
  );
}
