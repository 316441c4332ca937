// Each router's own rules for choosing the route of a request, written from its documentation. They share no code
// with the planners. A request is `{ path, method, headers, query, port }`.

const fitsPattern = (pattern, text) => new RegExp(`^(?:${pattern})$`).test(text);

export function fitsText(match, text) {
  if (match === undefined) return true;
  if (text === undefined) return false;
  if (match.regex !== undefined) return fitsPattern(match.regex, text);
  return match.exact === undefined ? text.startsWith(match.prefix ?? "") : text === match.exact;
}

export const fitsAll = (matches = {}, values) =>
  Object.entries(matches).every(([name, match]) => fitsText(match, values[name]));

/** Istio: the first route with a match whose conditions all hold. Returns that route, and the path that it sends on. */
export function throughIstio(virtualServices, request) {
  const isCatchAll = ({ match: { uri = { prefix: "/" }, port: _port, ignoreUriCase: _case, ...rest } }) =>
    (uri.prefix === "/" || uri.regex === ".*") && Object.keys(rest).length === 0;
  // A gateway takes each VirtualService's routes for a port up to the first catch-all, and moves those to the end.
  const entries = virtualServices.flatMap(({ spec }) => {
    const own = spec.http
      .flatMap((route) => (route.match ?? [{}]).map((match) => ({ route, match })))
      .filter(({ match: { port = request.port } }) => port === request.port);
    return own.slice(0, own.findIndex(isCatchAll) + 1 || undefined);
  });
  const found = [...entries.filter((each) => !isCatchAll(each)), ...entries.filter(isCatchAll)].find(
    ({ match }) => fitsIstio(match, request),
  );
  if (found === undefined) return {};
  const {
    route,
    match: { uri = { prefix: "/" } },
  } = found;
  const rest = uri.prefix === undefined ? "" : request.path.slice(uri.prefix.length);
  return { route, path: route.rewrite?.uri ? route.rewrite.uri + rest : request.path };
}

function fitsIstio(match, { path, method, headers, query }) {
  const search = new URLSearchParams(query).toString();
  const all = { ...headers, ":path": search ? `${path}?${search}` : path };
  const ignoresCase = match.ignoreUriCase && match.uri?.regex === undefined;
  return (
    fitsText(match.uri, ignoresCase ? path.toLowerCase() : path) &&
    fitsText(match.method, method) &&
    fitsAll(match.headers, all) &&
    fitsAll(match.queryParams, query) &&
    !Object.entries(match.withoutHeaders ?? {}).some(([name, each]) => fitsText(each, all[name]))
  );
}

/** Gateway API: the rule with the most specific match whose conditions all hold. `routes` are oldest first. */
export function throughGateway(routes, request) {
  const entries = routes.flatMap(({ spec }) =>
    spec.rules.flatMap((rule) => rule.matches.map((match) => ({ rule, match }))),
  );
  const criteria = [
    ({ path }) => Number(path?.type === "Exact"),
    ({ path }) => path?.value.length ?? 0,
    ({ method }) => Number(typeof method === "string"),
    ({ method }) => method?.service?.length ?? 0,
    ({ method }) => method?.method?.length ?? 0,
    ({ headers = [] }) => headers.length,
    ({ queryParams = [] }) => queryParams.length,
  ];
  const [best] = criteria.reduce(
    (left, score) => left.filter(({ match }) => left.every((other) => score(other.match) <= score(match))),
    entries.filter(({ match }) => fitsGateway(match, request)),
  );
  return best?.rule;
}

export function fitsGateway({ path, method, headers = [], queryParams = [] }, request) {
  const holdsIn =
    (values) =>
    ({ type, name, value }) =>
      fitsText(type === "Exact" ? { exact: value } : { regex: value }, values[name]);
  const [, service, call] = request.path.split("/");
  const fitsPath =
    path === undefined ||
    path.value === request.path ||
    (path.type === "PathPrefix" && request.path.startsWith(path.value.replace(/\/?$/, "/")));
  const fitsMethod =
    typeof method === "object"
      ? (method.service ?? service) === service && (method.method ?? call) === call
      : (method ?? request.method) === request.method;
  return (
    fitsPath &&
    fitsMethod &&
    headers.every(holdsIn(request.headers)) &&
    queryParams.every(holdsIn(request.query))
  );
}
