// The page's gRPC client: any method of the bridge's APIs, with its generated types.
import type { MethodDefinition } from "@grpc/grpc-js";
import type { APIS } from "../../bridge/apis.ts";
import { type ReplyMessage, type CallMessage, decode, encode, SOCKET_PATH } from "../../wire.ts";
import { KEY } from "./start.ts";

type Apis = typeof APIS;

/** Such as "rollouts.getRollout". */
export type MethodName = { [Api in keyof Apis]: `${Api}.${keyof Apis[Api] & string}` }[keyof Apis];

type DefinitionOf<Name> = Name extends `${infer Api extends keyof Apis}.${infer Method}`
  ? Apis[Api][Method & keyof Apis[Api]]
  : never;
export type RequestOf<Name> =
  DefinitionOf<Name> extends MethodDefinition<infer Request, infer _Response> ? Request : never;
export type ResponseOf<Name> =
  DefinitionOf<Name> extends MethodDefinition<infer _Request, infer Response> ? Response : never;

export type CallError = NonNullable<ReplyMessage["error"]>;

export interface Listener<Response> {
  readonly onResponse: (response: Response) => void;
  readonly onEnd: (error: CallError | undefined) => void;
}

/** Its code is none of gRPC's, because it says nothing of the cluster. */
const DISCONNECTED: CallError = {
  code: "DISCONNECTED",
  message: "not connected to `slipway dashboard`; if it was restarted, open the address that it printed",
};

const listeners = new Map<number, Listener<never>>();
let lastId = 0;
let opening: Promise<WebSocket> | undefined;

/** Returns a function that cancels the call. */
export function start<Name extends MethodName>(
  name: Name,
  request: RequestOf<Name>,
  listener: Listener<ResponseOf<Name>>,
): () => void {
  const [id, [api, method]] = [++lastId, name.split(".")];
  listeners.set(id, listener);
  send({ id, api, method, request });
  return () => {
    if (listeners.delete(id)) send({ id });
  };
}

/** For a method with a single reply. */
export function call<Name extends MethodName>(
  name: Name,
  request: RequestOf<Name>,
): Promise<ResponseOf<Name>> {
  return new Promise((resolve, reject) => {
    start(name, request, {
      onResponse: resolve,
      onEnd: (error) => error && reject(new Error(error.message)),
    });
  });
}

/** A message is not resent after a disconnect, because an action must not happen long after it was requested. */
function send(message: CallMessage): void {
  opening ??= new Promise((resolve) => {
    const socket = new WebSocket(`ws://${location.host}${SOCKET_PATH}?key=${KEY}`);
    socket.addEventListener("open", () => resolve(socket));
    socket.addEventListener("message", ({ data }: MessageEvent<string>) =>
      dispatch(decode(data) as ReplyMessage),
    );
    socket.addEventListener("close", () => {
      opening = undefined;
      for (const id of Array.from(listeners.keys())) dispatch({ id, error: DISCONNECTED });
    });
  });
  void opening.then((socket) => socket.send(encode(message)));
}

function dispatch({ id, response, error }: ReplyMessage): void {
  const listener = listeners.get(id);
  if (response !== undefined) return listener?.onResponse(response as never);
  listeners.delete(id);
  listener?.onEnd(error);
}
