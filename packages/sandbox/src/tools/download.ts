import { createHash } from "node:crypto";
import type { Progress } from "../progress.ts";

const REPORT_EVERY_MS = 2000;

/** Returns the bytes only if they have the expected digest. */
export async function download(url: string, sha256: string, progress: Progress): Promise<Buffer> {
  const { body, headers } = await get(url);
  const total = Number(headers.get("content-length"));
  const chunks: Uint8Array[] = [];
  let received = 0;
  const reporter = setInterval(
    () => progress(`  ${megabytes(received)}${total > 0 ? ` of ${megabytes(total)}` : ""} MB`),
    REPORT_EVERY_MS,
  );
  try {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      received += chunk.length;
    }
  } finally {
    clearInterval(reporter);
  }

  const bytes = Buffer.concat(chunks);
  const actual = createHash("sha256").update(bytes).digest("hex");
  if (actual !== sha256) throw new Error(`${url} has the SHA-256 ${actual}, not ${sha256}`);
  return bytes;
}

export async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: Error) => {
    // The error's own message is only "fetch failed".
    const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
    throw new Error(`cannot reach ${new URL(url).host}: ${code ?? message}`, { cause: error });
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`${url} answered ${response.status}`);
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6);
}
