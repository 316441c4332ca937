import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { TerminalError } from "../../../model/terminal-error.ts";
import { withFileName } from "../../workspace/files.ts";

/** Helm's own limit. */
const MAX_UNPACKED_BYTES = 100 << 20;
const MAX_NESTING = 8;
const GZIP_START = 0x1f;
const SCHEMA = /values\.schema\.json/;
const SUBCHART = /charts[\\/].*\.tgz(?!\.prov$)/s;

export function mayHoldSchema(path: string): boolean {
  return SCHEMA.test(path) || SUBCHART.test(path);
}

/** Helm follows a schema's references to any file on the machine. */
export async function checkSchemasIn(path: string, bytes: Buffer, depth = 0): Promise<void> {
  if (SCHEMA.test(path) && bytes[0] !== GZIP_START)
    withFileName(path, () => checkSchema(bytes.toString().trim()));
  else await checkArchive(path, bytes, depth);
}

export async function checkArchive(path: string, bytes: Buffer, depth = 0): Promise<void> {
  if (depth > MAX_NESTING) throw new TerminalError(`${path}: its archives nest too deeply`);
  const files = await unpack(bytes).catch((cause: Error) => {
    throw new TerminalError(`${path} is not a chart archive: ${cause.message}`, { cause });
  });
  for (const [name, contents] of files) await checkSchemasIn(`${path}/${name}`, contents, depth + 1);
}

function checkSchema(text: string): void {
  JSON.parse(text || "{}", (key, value: unknown) => {
    if (typeof value !== "string") return value;
    const isLocal = /^\$(ref|dynamicRef|recursiveRef|schema)$/.test(key)
      ? !/^(#|https?:\/\/|urn:|$)/.test(value)
      : /^\$?id$/.test(key) && /^file:/i.test(value);
    if (isLocal) throw new Error(`${key} ${JSON.stringify(value)} leaves the working directory`);
    return value;
  });
}

async function unpack(bytes: Buffer): Promise<[string, Buffer][]> {
  const { Parser } = await import("tar");
  const tarball = await promisify(gunzip)(bytes, { maxOutputLength: MAX_UNPACKED_BYTES });
  const files: [string, Buffer[]][] = [];
  await new Promise((resolve, reject) => {
    const parser = new Parser({
      strict: true,
      filter: (path) => mayHoldSchema(path),
      onReadEntry(entry) {
        const chunks: Buffer[] = [];
        files.push([entry.path, chunks]);
        entry.on("data", (chunk) => chunks.push(chunk));
      },
    });
    parser.on("end", resolve);
    parser.on("error", reject);
    parser.end(tarball);
  });
  return files.map(([path, chunks]) => [path, Buffer.concat(chunks)]);
}
