import { expect, test } from "@jest/globals";
import { collection, origin } from "../../model/testing/builders.ts";
import { storable } from "./storable.ts";

const large = (name: string) => ({ name, origin: origin(), commits: [{ message: "é".repeat(80_000) }] });
const holding = (name: string) => ({ id: name, items: { "Warehouse/app": large(name) } });

test("an ordinary status is kept whole", () => {
  const status = {
    lastPromotion: { name: "p", status: { state: { a: 1 } } },
    freightHistory: [collection("a")],
  };
  expect(storable(status)).toEqual(status);
});

test("a huge one keeps what the next Promotion and a rollback need, and then stays as it is", () => {
  const verificationHistory = Array.from({ length: 10 }, () => ({
    phase: "Failed",
    message: "x".repeat(200_000),
  }));
  const freightHistory = Array.from({ length: 10 }, (_, index) => ({
    ...holding(`f${index}`),
    verificationHistory,
  }));
  const outcome = {
    phase: "Succeeded",
    freightCollection: holding("f0"),
    healthChecks: [{ uses: "argocd-update" }],
  };
  const status = { ...outcome, freight: large("f0"), state: { output: "x".repeat(900_000) } };
  const fitted = storable({ lastPromotion: { name: "p", freight: large("f0"), status }, freightHistory });

  expect(Buffer.byteLength(JSON.stringify(fitted))).toBeLessThan(600_000);
  expect(fitted.lastPromotion.status).toMatchObject(outcome);
  expect(fitted.freightHistory[0]).toMatchObject(holding("f0"));
  expect(fitted.freightHistory[9].items["Warehouse/app"].name).toBe("f9");
  expect(storable(fitted)).toEqual(fitted);
});
