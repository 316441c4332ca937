import { Ajv } from "ajv";

const options = { strict: false, validateFormats: false };
const bodies = new Ajv(options);
const parameters = new Ajv({ ...options, coerceTypes: true });

/**
 * Gives a function that lists how a call, and the body of its `reply` if it has one, depart from the vendor's own
 * description. Unlike the vendor, it minds unknown fields.
 */
export function checkerFor({ origin, operations }) {
  const checks = new Map();
  return (call) => {
    if (!operations[call.route]) throw new Error(`${call.route} is not in the description: ${origin}`);
    if (!checks.has(call.route)) checks.set(call.route, compile(operations[call.route]));
    const parts = {
      path: { ...call.path },
      query: { ...call.query },
      body: call.body ?? {},
      reply: call.reply,
    };
    return Object.entries(checks.get(call.route)).flatMap(([part, check]) =>
      parts[part] === undefined || check(parts[part])
        ? []
        : [`${call.route}: ${bodies.errorsText(check.errors, { dataVar: part })}`],
    );
  };
}

function compile(operation) {
  function parametersIn(place) {
    const listed = operation.parameters.filter((parameter) => parameter.in === place);
    return parameters.compile({
      properties: Object.fromEntries(listed.map(({ name, schema }) => [name, schema])),
      required: listed.filter(({ required }) => required).map(({ name }) => name),
      additionalProperties: false,
    });
  }
  const { body = {}, reply = {} } = operation;
  const closed = body.oneOf ? body : { ...body, additionalProperties: false };
  return {
    path: parametersIn("path"),
    query: parametersIn("query"),
    body: bodies.compile(closed),
    reply: bodies.compile(reply),
  };
}
