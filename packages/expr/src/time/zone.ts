import type { Budget } from "../budget.ts";
import { ExprError, quote } from "../error.ts";

const LOAD_STEPS = 10_000;
const LOOKUP_STEPS = 200;
const MAX_NAME_LENGTH = 64;
const GMT_OFFSET = /GMT([-+])(\d\d):(\d\d)(?::(\d\d))?/;

/** A timezone. Looking one up in the IANA database is slow, so it is charged to the budget. */
export class Zone {
  static readonly UTC = Zone.fixed(0, "UTC");

  readonly name: string;
  /** Seconds east of UTC at an instant given in epoch milliseconds. */
  readonly offsetAt: (milliseconds: number) => number;

  private constructor(name: string, offsetAt: (milliseconds: number) => number) {
    this.name = name;
    this.offsetAt = offsetAt;
  }

  static fixed(offsetSeconds: number, name = ""): Zone {
    return new Zone(name, () => offsetSeconds);
  }

  /** `Local` is UTC, so that a result does not depend on which replica computes it. */
  static named(name: string, budget: Budget): Zone {
    if (name === "" || name === "UTC" || name === "Local") return Zone.UTC;
    budget.step(LOAD_STEPS);
    const format = offsetFormat(name);
    return new Zone(name, (milliseconds) => {
      budget.step(LOOKUP_STEPS);
      const [, sign, hours = 0, minutes = 0, seconds = 0] =
        GMT_OFFSET.exec(format.format(milliseconds)) ?? [];
      return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
    });
  }
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  const unknown = `unknown timezone ${quote(timeZone)}`;
  // Newer versions of Node also accept offsets such as `+01:00`, which are not names.
  if (timeZone.length > MAX_NAME_LENGTH || !/^[A-Z]/.test(timeZone)) throw new ExprError(unknown);
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch (cause) {
    throw new ExprError(unknown, { cause });
  }
}
