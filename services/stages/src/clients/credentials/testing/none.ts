export const NO_CREDENTIAL = { kind: "none", reason: "no Secret matches" };
