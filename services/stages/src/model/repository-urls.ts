// One spelling for each repository. Freight names hash these, so they must not change.

const HIERARCHICAL = /^(https?|ssh):\/\/(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(\?[^#]*)?(#.*)?$/;
const SCP_LIKE = /^((?:[\w-]+@)?[\w-]+(?:\.[\w-]+)*)(?::(.*))?$/;
const HOST = /^(?:\[[^\]]+\]|[^\s:@[\]\\^`{|}%/?#]*)(?::\d*)?$/;
const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/gu;
const DOCKER_HUB = new Set(["docker.io", "index.docker.io", "registry-1.docker.io"]);

/** A URL that has a query, or does not parse, stays as it is. */
export function normalizeGitUrl(url: string): string {
  const clean = url.toLowerCase().replace(UNPRINTABLE, "").trim();
  return (/^(https?|ssh):\/\//.test(clean) ? fromHierarchical(clean) : fromScpLike(clean)) ?? url;
}

function fromHierarchical(url: string): string | undefined {
  const [, scheme, user, host = "", rawPath = "", query = "", fragment = ""] = HIERARCHICAL.exec(url) ?? [];
  const path = withoutGitSuffix(rawPath);
  if (scheme === undefined || path === undefined || query.length > 1 || !HOST.test(host)) return undefined;
  const login = scheme === "ssh" && user !== undefined ? `${user}@` : "";
  return `${scheme}://${login}${host}${path}${query}${fragment === "#" ? "" : fragment}`;
}

function fromScpLike(url: string): string | undefined {
  const [, host, rawPath = ""] = SCP_LIKE.exec(url) ?? [];
  const path = withoutGitSuffix(rawPath);
  if (host === undefined || path === undefined || /\?./.test(rawPath)) return undefined;
  return path === "" ? `ssh://${host}` : `ssh://${host}/${path}`;
}

/** As in Go's `net/url`, a path keeps its own escapes only while it is valid and unchanged. */
function withoutGitSuffix(rawPath: string): string | undefined {
  let path: string;
  try {
    path = decodeURIComponent(rawPath);
  } catch {
    return undefined;
  }
  const trimmed = path.replace(/\/$/, "").replace(/\.git$/, "");
  if (trimmed === path && /^[\w\-.~!$&'()*+,;=:@[\]%/]*$/.test(rawPath)) return rawPath;
  return trimmed.replace(/[^\w\-.~$&+,/:;=@]+/g, (run) =>
    Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

export function normalizeChartUrl(url: string): string {
  return normalizeImageUrl(
    url
      .toLowerCase()
      .trim()
      .replace(/^oci:\/\//, ""),
  );
}

/** Without a tag or digest, and without what Docker Hub implies. What is not a reference stays as it is. */
export function normalizeImageUrl(url: string): string {
  const name = splitImageName(url.replace(/@sha256:[\da-f]{64}$/, "").replace(/:[\w.-]{0,128}$/, ""));
  if (name === undefined) return url;
  return name.host === undefined ? name.path.replace(/^library\//, "") : `${name.host}/${name.path}`;
}

export interface ImageName {
  /** Undefined for Docker Hub. */
  readonly host: string | undefined;
  readonly path: string;
}

export function splitImageName(name: string): ImageName | undefined {
  const [first = "", ...rest] = name.split("/");
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const path = hasHost ? rest.join("/") : name;
  if (!/^[a-z\d_./-]{1,255}$/.test(path) || (hasHost && !HOST.test(first))) return undefined;
  return { host: hasHost && !DOCKER_HUB.has(first) ? first : undefined, path };
}
