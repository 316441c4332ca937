import type { HttpReply } from "@slipway/http";
import type { z } from "zod";
import { callApi, type HostApi } from "./api.ts";
import { MAX_PAGES } from "./provider.ts";

type Query = Readonly<Record<string, string | number | boolean | readonly string[]>>;

interface RestApi extends HostApi {
  /** Sent with every call. */
  readonly query?: Query;
}

/** JSON calls to the routes under `api.baseUrl`. */
export class RestClient {
  readonly #api: RestApi;
  readonly #headers: Readonly<Record<string, string>>;

  constructor(api: RestApi, headers: Readonly<Record<string, string>> = {}) {
    this.#api = api;
    this.#headers = { accept: "application/json", "content-type": "application/json", ...headers };
  }

  /** `route` may also be a whole URL that the host gave. */
  call(method: string, route: string, query: Query = {}, body?: object): Promise<HttpReply> {
    const url = new URL(route, `${this.#api.baseUrl}/`);
    for (const [name, values] of Object.entries({ ...this.#api.query, ...query }))
      for (const value of [values].flat()) url.searchParams.append(name, String(value));
    const request = { method, url: url.href, headers: this.#headers, body: body && JSON.stringify(body) };
    return callApi(this.#api, request);
  }

  async get<T>(schema: z.ZodType<T>, route: string, query?: Query): Promise<T> {
    return this.read(schema, await this.call("GET", route, query));
  }

  async post<T>(schema: z.ZodType<T>, route: string, body: object): Promise<T> {
    return this.read(schema, await this.call("POST", route, {}, body));
  }

  read<T>(schema: z.ZodType<T>, { body }: HttpReply): T {
    try {
      return schema.parse(JSON.parse(body));
    } catch (cause) {
      throw new Error(`the reply is not one of ${this.#api.name}'s API`, { cause });
    }
  }
}

/** Pages are numbered from 1. */
export async function readPages<T>(
  readPage: (page: number) => Promise<{ readonly items: readonly T[]; readonly hasMore: boolean }>,
  maxPages = MAX_PAGES,
): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; page <= maxPages; page++) {
    const { items, hasMore } = await readPage(page);
    all.push(...items);
    if (!hasMore) break;
  }
  return all;
}
