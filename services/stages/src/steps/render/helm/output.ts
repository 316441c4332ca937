// Helm's output as the files that Kargo writes, byte for byte, whichever version of helm made it.
import { type Document, isCollection, isPair, isScalar } from "yaml";
import { documentsIn, type Manifest, manifestOf, type OutputFile, parseRendered } from "../manifests.ts";

const BEFORE_SOURCE = /^(?=---\n# Source: )/m;
const SOURCE = /^---\n# Source: (.*)/;
const CRD = /^[^/]+(\/charts\/[^/]+)*\/crds\//;

/** Helm 4 keeps the blank lines at the end of a template, and Kargo's Helm 3 does not. Both copy a CRD's file. */
function trimmed(document: string): string {
  const source = SOURCE.exec(document)?.[1];
  return source === undefined || CRD.test(source) ? document : `${document.trimEnd()}\n`;
}

export function asOneFile(stream: string): string {
  return stream.split(BEFORE_SOURCE).map(trimmed).join("");
}

/** As `--output-dir` lays it out. That flag would write through links, and wherever a chart's name leads. */
export function byTemplate(stream: string, releaseDir: string | undefined): OutputFile[] {
  const documents = documentsIn(stream, BEFORE_SOURCE);
  return documents.flatMap((text, index) => {
    const source = SOURCE.exec(text)?.[1];
    if (!source) return [];
    if (!CRD.test(source))
      return { path: releaseDir ? `${releaseDir}/${source}` : source, text: trimmed(text) };
    // Helm has trimmed the end of its output, and with it the blank line after a CRD.
    return { path: source, text: index === documents.length - 1 ? `${text}\n` : text };
  });
}

/** Only the first file starts with `---`, and a hook's does not name its source. */
export function byResource(stream: string): OutputFile[] {
  const resources = documentsIn(stream).flatMap((text, position) => {
    const document = parseRendered(text);
    const manifest = manifestOf(text, document);
    if (!document || !manifest) return [];
    const isHook = document.hasIn(["metadata", "annotations", "helm.sh/hook"]);
    const marked = isHook ? text.replace(/^# Source: .*\n/, "") : position === 1 ? `---\n${text}` : text;
    return { ...manifest, text: marked.trim() + (endsInLineBreak(document) ? "\n" : "") };
  });
  return resources.map((manifest, index) => ({ path: fileNameOf(manifest, index), text: manifest.text }));
}

/** Whether the file's last line break is part of a block of text. Kargo cuts it off even then. */
function endsInLineBreak({ contents }: Document): boolean {
  let last: unknown = contents;
  while (isCollection(last) || isPair(last)) last = isPair(last) ? last.value : last.items.at(-1);
  return isScalar(last) && last.type?.startsWith("BLOCK") === true && String(last.value).endsWith("\n");
}

function fileNameOf({ group, kind, namespace, name }: Manifest, index: number): string {
  const parts = kind && name ? [group.replaceAll(".", "_"), kind, namespace, name] : ["resource", `${index}`];
  return `${parts.filter(Boolean).join("-").toLowerCase()}.yaml`;
}
