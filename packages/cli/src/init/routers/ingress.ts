import { Ingress, type IngressPath, type KubeObject } from "@slipway/resources";
import { albForwardAction, USE_ANNOTATION } from "@slipway/routers";
import { changed, type Document } from "../document.ts";
import { allOf, IngressClass } from "../kinds.ts";
import { type Routing, type Split, titleOf } from "./routing.ts";

type Controller = "nginx" | "alb";

const CONTROLLERS: Readonly<Record<string, Controller>> = {
  "k8s.io/ingress-nginx": "nginx",
  "ingress.k8s.aws/alb": "alb",
};
const TARGET_TYPE = "alb.ingress.kubernetes.io/target-type";
const DEFAULT_CLASS = "ingressclass.kubernetes.io/is-default-class";

export function ingressRouting(split: Split): Routing {
  const { name } = split.stable.metadata;
  const leading = allOf(Ingress, split.neighbours).filter(
    (each) => pathsTo(name, each).length > 0 || each.spec.defaultBackend?.service?.name === name,
  );
  const runBy = (controller: Controller): Ingress[] =>
    leading.filter(
      (each) => pathsTo(name, each).length > 0 && controllerOf(each, split.neighbours) === controller,
    );

  const nginx = runBy("nginx");
  // The router has one port for all its Ingresses.
  const [servicePort, ...otherPorts] = new Set(
    runBy("alb").flatMap((each) => pathsTo(name, each).map((path) => portOf(path, split))),
  );
  const alb = servicePort === undefined || otherPorts.length > 0 ? [] : runBy("alb");
  const carriers = [...nginx, ...alb];
  const settings = {
    ...(nginx.length > 0 && { nginx: named(nginx, "stableIngress", "stableIngresses") }),
    ...(alb.length > 0 && { alb: { ...named(alb, "ingress", "ingresses"), servicePort } }),
  };
  return {
    settings: carriers.length > 0 ? settings : undefined,
    documents: alb.map((each) => withAction(each, name, servicePort ?? 0)),
    needsNodePort: alb.some((each) => hasInstanceTargets(each, split)),
    carriers: carriers.map(titleOf),
    unweighted: leading
      .filter((each) => !carriers.includes(each))
      .map(
        (each) =>
          `${titleOf(each)} (weights need a path on ingress-nginx, or paths to one port on an AWS ALB)`,
      ),
  };
}

function pathsTo(service: string, { spec }: Ingress): IngressPath[] {
  return (spec.rules ?? [])
    .flatMap(({ http }) => http?.paths ?? [])
    .filter(({ backend }) => backend.service?.name === service);
}

/** F5's controller also has a class named `nginx`, and ignores canary annotations. So an IngressClass is believed first. */
function controllerOf(
  { metadata: { annotations = {} }, spec }: Ingress,
  neighbours: readonly KubeObject[],
): Controller | undefined {
  const className = spec.ingressClassName ?? annotations["kubernetes.io/ingress.class"];
  const ingressClass = allOf(IngressClass, neighbours).find(({ metadata }) =>
    className === undefined ? metadata.annotations?.[DEFAULT_CLASS] === "true" : metadata.name === className,
  );
  if (ingressClass) return CONTROLLERS[ingressClass.spec?.controller ?? ""];
  const hasAnnotations = (prefix: string): boolean =>
    Object.keys(annotations).some((key) => key.startsWith(prefix));
  if (hasAnnotations("nginx.org/")) return undefined;
  return Object.values(CONTROLLERS).find((controller) =>
    className === undefined
      ? hasAnnotations(`${controller}.ingress.kubernetes.io/`)
      : className.split("-").includes(controller),
  );
}

/** Undefined for a path that already leads to an action, which the router would overwrite. */
function portOf({ backend }: IngressPath, { stable }: Split): number | undefined {
  const { number, name } = backend.service?.port ?? {};
  return number ?? stable.spec.ports?.find((port) => port.name === name)?.port;
}

/** Instances are the controller's default, unless it was started with another, which a ClusterIP Service shows. */
function hasInstanceTargets({ metadata }: Ingress, { stable }: Split): boolean {
  const { [TARGET_TYPE]: targetType } = { ...metadata.annotations, ...stable.metadata.annotations };
  return targetType !== "ip" && ["NodePort", "LoadBalancer"].includes(stable.spec.type ?? "");
}

function named(ingresses: readonly Ingress[], one: string, many: string): object {
  const names = ingresses.map(({ metadata }) => metadata.name);
  return names.length === 1 ? { [one]: names[0] } : { [many]: names };
}

/** The action is there from the start, because the controller refuses a path whose action is missing. */
function withAction(ingress: Ingress, serviceName: string, port: number): Document {
  const own = pathsTo(serviceName, ingress);
  const backend = { service: { name: serviceName, port: { name: USE_ANNOTATION } } };
  const rules = ingress.spec.rules?.map(({ http, ...rule }) => ({
    ...rule,
    ...(http && {
      http: { paths: http.paths.map((path) => (own.includes(path) ? { ...path, backend } : path)) },
    }),
  }));
  return changed(
    ingress,
    { ...ingress.spec, rules },
    "the Service's paths lead to an action, whose weights Slipway sets.",
    {
      [`alb.ingress.kubernetes.io/actions.${serviceName}`]: albForwardAction(
        [{ serviceName, weight: 100 }],
        port,
      ),
    },
  );
}
