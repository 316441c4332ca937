/** A shorter piece of base64 would match by chance. */
const MIN_BASE64_PIECE = 8;

/** What is escaped besides, by Go's JSON, by Go's `%q`, and between YAML's double quotes. */
const ALSO_ESCAPED = [
  /[<>&\u2028\u2029]/g,
  /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu,
  /[\p{Cc}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu,
];

/** The forms that a secret takes in a URL, a form, a header, a JSON or YAML document, or a web page. */
export function encodingsOf(secret: string): Set<string> {
  const forms = [...new Set([secret, secret.trim()])].flatMap((text) => {
    const json = inJson(text);
    // A reply may quote a JSON document in a string, and an error message may quote the reply.
    const quoted = [text.replaceAll("'", "''"), ...json, ...json.flatMap(inJson)];
    return [text, ...inUrl(text), ...quoted, ...inHtml(text), ...inBase64(text)];
  });
  return new Set(forms.filter((form) => form !== ""));
}

function inUrl(text: string): string[] {
  // The URI functions throw on half a surrogate pair.
  const wellFormed = Buffer.from(text).toString();
  const component = encodeURIComponent(wellFormed);
  const strict = component.replace(/[!'()*]/g, (mark) => `%${hexOf(mark).toUpperCase()}`);
  const form = new URLSearchParams({ "": text }).toString().slice(1);
  return [component, strict, strict.replaceAll("%20", "+"), encodeURI(wellFormed), form].flatMap((each) => [
    each,
    each.replace(/%[\dA-F]{2}/g, (escape) => escape.toLowerCase()),
  ]);
}

/** As JavaScript, Go, Python, PHP and YAML write it. */
function inJson(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const escaped = (marks: RegExp): string =>
    json.replace(marks, (mark) => mark.replace(/[^]/g, (unit) => `\\u${hexOf(unit).padStart(4, "0")}`));
  const ascii = escaped(/[\u007f-\uffff]/g);
  return [...new Set([json, ...ALSO_ESCAPED.map(escaped), ascii, ascii.replaceAll("/", "\\/")])];
}

function inHtml(text: string): string[] {
  const html = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const quoted = (double: string, single: string): string =>
    html.replaceAll('"', double).replaceAll("'", single);
  return [html, quoted("&quot;", "&#39;"), quoted("&quot;", "&#x27;"), quoted("&#34;", "&#39;")];
}

/** Alone, and inside a longer text such as `user:password`, where it can begin at three positions in a group. */
function inBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  const pieces = [0, 1, 2].flatMap((offset) => {
    const shifted = Buffer.concat([Buffer.alloc(offset), bytes]);
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((shifted.length * 4) / 3)];
    return (["base64", "base64url"] as const).map((alphabet) => shifted.toString(alphabet).slice(start, end));
  });
  return [bytes.toString("base64"), ...pieces.filter(({ length }) => length >= MIN_BASE64_PIECE)];
}

function hexOf(character: string): string {
  return character.charCodeAt(0).toString(16);
}
