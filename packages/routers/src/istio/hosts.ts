import type { Ref } from "@slipway/resources";

/** The Service that a host stands for. Istio reads a name without dots in the namespace of the object that has it. */
export function serviceAt(host: string, writtenIn: string): Ref | undefined {
  const [name = "", namespace = writtenIn, zone = "svc"] = host.split(".");
  return zone === "svc" ? { namespace, name } : undefined;
}

/** The host of another Service of the same namespace, spelt in the same way. */
export function siblingHost(host: string, name: string): string {
  return [name, ...host.split(".").slice(1)].join(".");
}
