import type { Promotion } from "@slipway/resources";

const KEY = "Slipway-Promotion";

/** How every trailer of one Promotion begins. The UID tells it from an earlier Promotion of the same name. */
export function promotionTrailer({ metadata }: Promotion): string {
  return `${KEY}: ${metadata.namespace}/${metadata.name} ${metadata.uid} `;
}

/** The last line of a commit's or a tag's message, by which a restarted step recognises its own commit or tag. */
export function stepTrailer(promotion: Promotion, alias: string): string {
  return `${promotionTrailer(promotion)}${JSON.stringify(alias)}`;
}

export function withTrailer(message: string, trailer: string): string {
  const text = message.trimEnd();
  // Git sees trailers only in the last paragraph, so one that holds some already is joined.
  const endsInTrailers = /\n(\n[\w-]+: .*)+$/.test(text);
  return `${text}\n${endsInTrailers ? "" : "\n"}${trailer}\n`;
}

/** The message as its author wrote it. */
export function withoutTrailer(message: string): string {
  return message
    .split("\n")
    .filter((line) => !line.startsWith(`${KEY}: `))
    .join("\n")
    .trimEnd();
}
