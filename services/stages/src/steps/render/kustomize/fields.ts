/** Fields whose entries are files, or directories with a kustomization. */
export const BASES = ["resources", "bases", "components"];

/** Fields whose entries configure plugins: inline, in a file, or in a directory. */
export const PLUGINS = ["generators", "transformers", "validators"];

export const FILES = [
  "crds",
  "configurations",
  "openapi.path",
  "patches.path",
  "patchesJson6902.path",
  "patchesStrategicMerge",
  "replacements.path",
];

/** Fields of a kustomization whose entries may be URLs. */
export const FETCHED = [...BASES, ...PLUGINS, ...FILES, "helmCharts.valuesFile"];

export const GENERATORS = ["configMapGenerator", "secretGenerator"];

/** The same for the configuration of any built-in plugin. */
export const PLUGIN_FILES = ["path", "paths", "targetFilePath", "replacements.path"];

const HEADER = ["apiVersion", "kind", "metadata"];

/** Any other field could rewrite a plugin's paths after they have been checked. */
export const IN_PLUGIN_DIRECTORY = [...HEADER, "resources", "bases", "namePrefix", "nameSuffix"];

/** A field that a later kustomize adds might name a file, so it is refused until it is listed. */
export const KNOWN = [
  ...IN_PLUGIN_DIRECTORY,
  ...BASES,
  ...PLUGINS,
  ...GENERATORS,
  ...FILES.map((path) => path.replace(/\..*/, "")),
  "buildMetadata",
  "commonAnnotations",
  "commonLabels",
  "generatorOptions",
  "helmCharts",
  "helmGlobals",
  "images",
  "imageTags",
  "labels",
  "namespace",
  "replicas",
  "sortOptions",
  "vars",
];
