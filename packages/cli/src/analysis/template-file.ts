import { readManifests } from "../manifests.ts";

export interface TemplateManifest {
  readonly kind: string;
  readonly metadata: { readonly name: string };
  readonly spec: unknown;
}

/** The file's one template, or the one of this name. It is read as kubectl reads it. */
export function templateIn(bytes: Buffer, name: string | undefined): TemplateManifest {
  const { manifests, parseErrors } = readManifests(bytes);
  const fatal = parseErrors.find(({ isFatal }) => isFatal);
  if (fatal) throw new Error(`the file is not YAML: line ${fatal.line}: ${fatal.message}`);
  const templates = manifests
    .map(({ value }) => value as Partial<TemplateManifest>)
    .filter(({ kind = "", metadata }) => /^(Cluster)?AnalysisTemplate$/.test(kind) && metadata?.name)
    .filter(({ metadata }) => name === undefined || metadata?.name === name) as TemplateManifest[];

  const [template, ...others] = templates;
  if (template === undefined) throw new Error(`the file has no AnalysisTemplate${name ? ` "${name}"` : ""}`);
  if (others.length > 0)
    throw new Error(
      `name one of the file's templates: ${templates.map(({ metadata }) => metadata.name).join(", ")}`,
    );
  return template;
}
