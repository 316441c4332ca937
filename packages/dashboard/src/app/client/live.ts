import { useEffect, useEffectEvent, useState } from "react";
import { type CallError, type MethodName, type RequestOf, type ResponseOf, start } from "./calls.ts";

export interface Live<Value> {
  /** The latest value. Undefined before the first response, and once the object is gone or access is denied. */
  readonly value?: Value | undefined;
  readonly error?: CallError | undefined;
}

/** Folds a response into the value, which starts as undefined each time the call is reopened. */
export type Fold<Response, Value> = (value: Value | undefined, response: Response) => Value;

const REOPEN_MS = 2000;
const FINAL = ["NOT_FOUND", "PERMISSION_DENIED", "UNAUTHENTICATED"];

/** Follows a stream, and calls again whenever it ends. So a method with a single reply is polled. */
export function useLive<Name extends MethodName, Value>(
  name: Name,
  request: RequestOf<Name>,
  fold: Fold<ResponseOf<Name>, Value>,
): Live<Value> {
  const requestKey = JSON.stringify(request);
  const [live, setLive] = useState<Live<Value> & { requestKey?: string }>({});
  const folded = useEffectEvent(fold);

  useEffect(() => {
    let stop: () => void;
    function open(): void {
      let value: Value | undefined;
      stop = start(name, JSON.parse(requestKey) as RequestOf<Name>, {
        onResponse(response) {
          value = folded(value, response);
          setLive({ requestKey, value });
        },
        onEnd(error) {
          if (error)
            setLive((last) => ({
              requestKey,
              error,
              value: last.requestKey !== requestKey || FINAL.includes(error.code) ? undefined : last.value,
            }));
          const timer = setTimeout(open, REOPEN_MS);
          stop = () => clearTimeout(timer);
        },
      });
    }
    open();
    return () => stop();
  }, [name, requestKey]);

  return live.requestKey === requestKey ? live : {};
}

export function useLatest<Name extends MethodName>(
  name: Name,
  request: RequestOf<Name>,
): Live<ResponseOf<Name>> {
  return useLive(name, request, (_last: ResponseOf<Name> | undefined, response) => response);
}
