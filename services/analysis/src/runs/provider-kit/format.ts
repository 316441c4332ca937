// How a measurement's `value` is written. Dashboards and scripts parse these, so they match Argo Rollouts'.

/** The shortest decimal that reads back as the same number, never with an exponent. */
export function formatFloat(value: number): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  if (value < 0 || Object.is(value, -0)) return `-${formatFloat(-value)}`;

  const [mantissa = "", exponent] = String(value).split("e");
  if (exponent === undefined) return mantissa;
  const digits = mantissa.replace(".", "");
  const power = Number(exponent);
  return power < 0 ? `0.${"0".repeat(-power - 1)}${digits}` : digits.padEnd(power + 1, "0");
}

export function formatFloats(values: readonly number[]): string {
  return `[${values.map(formatFloat).join(",")}]`;
}

/** Compact JSON with sorted keys, and with the characters that matter to HTML escaped. It stops after `maxLength`. */
export function formatJson(value: unknown, maxLength = Infinity): string {
  let json = "";
  function write(part: unknown): void {
    if (typeof part !== "object" || part === null) {
      json += scalarJson(typeof part === "string" ? part.slice(0, maxLength) : part);
      return;
    }
    const keys = Array.isArray(part) ? undefined : Object.keys(part).sort();
    json += keys ? "{" : "[";
    for (const [index, item] of (keys ?? (part as unknown[])).entries()) {
      if (json.length >= maxLength) return;
      if (index > 0) json += ",";
      if (keys) json += `${scalarJson(item)}:`;
      write(keys ? (part as Record<string, unknown>)[item as string] : item);
    }
    json += keys ? "}" : "]";
  }
  write(value);
  return json.slice(0, maxLength);
}

function scalarJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** As Go prints a list with `%v`. */
export function formatSpaced(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatSpaced).join(" ")}]`;
  if (value instanceof Date)
    return value
      .toISOString()
      .replace("T", " ")
      .replace(/\.?0*Z$/, " +0000 UTC");
  if (typeof value !== "number") return value === null ? "<nil>" : String(value as string);
  const size = Math.abs(value);
  if (size === 0 || !Number.isFinite(size) || (size >= 1e-4 && size < 1e6)) return formatFloat(value);
  return value.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}
