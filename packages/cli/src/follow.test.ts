import { expect, jest, test } from "@jest/globals";
import { ClientError, Status } from "nice-grpc";

jest.unstable_mockModule("node:timers/promises", () => ({ setTimeout: async () => {} }));
const { following } = await import("./follow.ts");

/** Each call gives its values, and then fails with its status. Gives what was seen, and the status that ended it. */
async function outcomeOf(calls) {
  async function* open() {
    const [values, code] = calls.shift() ?? [[], Status.NOT_FOUND];
    yield* values;
    throw new ClientError("/watch", code, "");
  }
  const values = [];
  try {
    for await (const { value, lost } of following(open, (value) => value)) if (!lost) values.push(value);
  } catch (error) {
    return [values, error.code];
  }
}

const { NOT_FOUND, PERMISSION_DENIED, UNAUTHENTICATED } = Status;
const rejections = (count) => Array.from({ length: count }, () => [[], UNAUTHENTICATED]);
const expiring = (value) => [[value], UNAUTHENTICATED];

test.each([
  [
    "goes on each time that its token is renewed",
    [expiring(1), ...rejections(11), expiring(2), ...rejections(11), expiring(3)],
    [[1, 2, 3], NOT_FOUND],
  ],
  ["ends if its token is not renewed", [expiring(1), ...rejections(20)], [[1], UNAUTHENTICATED]],
  ["ends at once if its first token is refused", rejections(1), [[], UNAUTHENTICATED]],
  ["ends at once when its right is revoked", [[[1], PERMISSION_DENIED]], [[1], PERMISSION_DENIED]],
])("a watch %s", async (_name, calls, expected) => {
  expect(await outcomeOf(calls)).toEqual(expected);
});
