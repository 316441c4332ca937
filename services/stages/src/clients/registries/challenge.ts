export type Challenge =
  | { readonly scheme: "basic" }
  | { readonly scheme: "bearer"; readonly realm: string; readonly service: string | undefined };

const PARAMETER = /(?<![\w-])([\w-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*))/g;

/** What a `WWW-Authenticate` header asks for. A token is preferred where it offers both. */
export function parseChallenge(header: string): Challenge | undefined {
  const [, afterBearer = ""] = /(?:^|,)\s*bearer\s(.*)/i.exec(header) ?? [];
  const parameter = (name: string): string | undefined => {
    const found = [...afterBearer.matchAll(PARAMETER)].find(([, key]) => key?.toLowerCase() === name);
    return found?.[2]?.replace(/\\(.)/g, "$1") ?? found?.[3];
  };
  const realm = parameter("realm");
  if (realm) return { scheme: "bearer", realm, service: parameter("service") };
  return /(?:^|,)\s*basic\b/i.test(header) ? { scheme: "basic" } : undefined;
}
