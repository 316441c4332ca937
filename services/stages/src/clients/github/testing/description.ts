import { Ajv } from "ajv";
import description from "./description.json" with { type: "json" };

const { operations } = description;

const options = { strict: false, validateFormats: false };
const bodies = new Ajv(options);
const parameters = new Ajv({ ...options, coerceTypes: true });
const checks = new Map();

/** How a call departs from GitHub's own OpenAPI description. Unlike GitHub, this minds unknown fields. */
export function violationsOf(call) {
  if (!checks.has(call.route)) checks.set(call.route, compile(call.route));
  const parts = { path: { ...call.path }, query: { ...call.query }, body: call.body ?? {} };
  return Object.entries(checks.get(call.route)).flatMap(([part, check]) =>
    check(parts[part]) ? [] : [`${call.route}: ${bodies.errorsText(check.errors, { dataVar: part })}`],
  );
}

function compile(route) {
  const operation = operations[route];
  if (!operation) throw new Error(`${route} is not described: add it with scripts/github-description.js`);

  function parametersIn(place) {
    const listed = operation.parameters.filter((parameter) => parameter.in === place);
    return parameters.compile({
      properties: Object.fromEntries(listed.map(({ name, schema }) => [name, schema])),
      required: listed.filter(({ required }) => required).map(({ name }) => name),
      additionalProperties: false,
    });
  }
  const { body = {} } = operation;
  const closed = body.oneOf ? body : { ...body, additionalProperties: false };
  return { path: parametersIn("path"), query: parametersIn("query"), body: bodies.compile(closed) };
}
