const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;

/** What Go's `%q` gives, but always valid JSON: where Go has `\x1b`, this has `\u001b`. */
export function goQuoted(text: string): string {
  return JSON.stringify(text).replace(UNPRINTABLE, (character) =>
    character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
}
