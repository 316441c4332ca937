import type { WatchUpgradeResponse } from "@slipway/api/ibu";
import { REBOOT_LIMIT_MS } from "@slipway/api/reboot";
import { useEffect, useState } from "react";
import type { Live } from "./live.ts";

/** The ways in which a call ends when the node goes down. */
const OUTAGES = ["UNAVAILABLE", "CANCELLED", "INTERNAL", "DEADLINE_EXCEEDED"];

/** Undefined unless the watch has failed while a reboot was expected. */
export function useReboot({ value, error }: Live<WatchUpgradeResponse>): "rebooting" | "overdue" | undefined {
  const isDown = value?.upgrade?.rebootExpected === true && OUTAGES.includes(error?.code ?? "");
  const [isOverdue, setOverdue] = useState(false);
  useEffect(() => {
    if (!isDown) return undefined;
    const timer = setTimeout(() => setOverdue(true), REBOOT_LIMIT_MS);
    return () => {
      clearTimeout(timer);
      setOverdue(false);
    };
  }, [isDown]);
  return isDown ? (isOverdue ? "overdue" : "rebooting") : undefined;
}
