// Each vendor is a stand-in here, which answers as its API's documentation does.
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { isWorkspace } from "../provider-kit/aws.ts";
import { T0 } from "../testing/builders.ts";
import { inTurn, reply, vector } from "../testing/server.ts";
import { inAws, measured, vendor } from "../testing/vendor.ts";

afterEach(() => void jest.restoreAllMocks());

const echoing =
  (header: string, status: number) =>
  (response, { headers }) =>
    response.writeHead(status).end(`refused ${headers[header]}`);

describe("datadog", () => {
  async function ask(handle, datadog: object, successCondition = "default(result, 0) < 1") {
    const server = await vendor(handle);
    const account = { address: `${server.url}/`, "api-key": "api-s3cret\n", "app-key": "app-s3cret" };
    const secrets = {
      "slipway-system/datadog": account,
      "shop/own": { ...account, "api-key": "tenant-key" },
    };
    return {
      ...(await measured({ successCondition, provider: { datadog } }, secrets)),
      request: server.requests[0],
    };
  }
  const columns = (...all: object[]) => reply({ data: { attributes: { columns: all } } });
  const v2 = { apiVersion: "v2", query: "q" };

  test("v1 asks for the interval, and judges the last point", async () => {
    const { request, value, phase } = await ask(
      reply({
        series: [
          {
            pointlist: [
              [1, 9],
              [2, 0.25],
            ],
          },
        ],
      }),
      { query: "a{b:c} & d", interval: "10m" },
    );
    expect(Object.fromEntries(new URL(request.url, "http://x").searchParams)).toEqual({
      query: "a{b:c} & d",
      from: String(T0 / 1000 - 600),
      to: String(T0 / 1000),
    });
    expect(request.headers).toMatchObject({ "dd-api-key": "api-s3cret", "dd-application-key": "app-s3cret" });
    expect([request.url.split("?")[0], value, phase]).toEqual(["/api/v1/query", "0.25", "Successful"]);
  });

  test("v2 sends queries and their formula, with the run's own Secret if it asks", async () => {
    const settings = {
      apiVersion: "v2",
      queries: { a: "x", b: "y" },
      formula: "a/b",
      aggregator: "sum",
      secretRef: { name: "own", namespaced: true },
    };
    const { request, value, phase } = await ask(columns({ type: "number", values: [null, 3] }), settings);
    const queries = [
      ["a", "x"],
      ["b", "y"],
    ].map(([name, query]) => ({ data_source: "metrics", name, query, aggregator: "sum" }));
    expect(JSON.parse(request.body)).toEqual({
      data: {
        type: "scalar_request",
        attributes: { from: T0 - 300_000, to: T0, queries, formulas: [{ formula: "a/b" }] },
      },
    });
    expect([request.url, request.headers["dd-api-key"], value, phase]).toEqual([
      "/api/v2/query/scalar",
      "tenant-key",
      "3",
      "Failed",
    ]);
  });

  test("groups give a list, and the metadata keeps the extremes of a long one", async () => {
    const values = Array.from({ length: 150 }, (_, index) => index);
    const handle = columns(
      { type: "group", values: values.map((n) => ["eu", `h${n}`]) },
      { type: "number", values },
    );
    const { phase, metadata } = await ask(handle, v2, "len(result) == 150 && max(result) == 149");
    const groups = JSON.parse(metadata.groups);
    expect([phase, metadata.groups_truncated, groups.length, groups[50]]).toEqual([
      "Successful",
      "true",
      100,
      { name: "eu,h100", value: 100 },
    ]);
  });

  test.each([
    ["no series", reply({ series: [] }), { query: "q" }, { phase: "Successful", value: "[]" }],
    ["a null point", reply({ series: [{ pointlist: [[1, null]] }] }), { query: "q" }, { value: "[]" }],
    [
      "a last point of zero",
      reply({
        series: [
          {
            pointlist: [
              [1, 9],
              [2, 0],
              [3, null],
            ],
          },
        ],
      }),
      { query: "q" },
      { value: "0" },
    ],
    ["no column", columns(), v2, { phase: "Successful", value: "[]" }],
    [
      "a faulty v1 query",
      reply({ status: "error", error: "no such", series: [] }),
      { query: "q" },
      { phase: "Error" },
    ],
    [
      "a faulty v2 query",
      reply({ errors: "no such" }),
      v2,
      { message: "There were errors in your query: no such" },
    ],
    [
      "a rejection",
      echoing("dd-api-key", 403),
      v2,
      { message: "received authentication error response code: 403 refused *****" },
    ],
    ["plain text", reply("OK"), v2, { message: expect.stringContaining("not what Datadog documents") }],
    ["no query", reply({}), {}, { message: expect.stringContaining("exactly one of query and queries") }],
    [
      "no formula",
      reply({}),
      { apiVersion: "v2", queries: { a: "x", b: "y" } },
      { message: expect.stringContaining("need a formula") },
    ],
    [
      "a bad timeout",
      reply({}),
      { ...v2, requestTimeout: "0s" },
      { message: expect.stringContaining("requestTimeout: must be longer") },
    ],
    [
      "no Secret",
      reply({}),
      { ...v2, secretRef: { name: "own" } },
      { message: expect.stringContaining("failed to find the credentials") },
    ],
  ])("%s", async (_name, handle, settings, expected) => {
    const measurement = await ask(handle, settings);
    expect(measurement).toMatchObject(expected);
    expect(measurement.shown).not.toContain("s3cret");
  });

  test.each([{ "x-ratelimit-reset": "1" }, { "retry-after": "1" }, {}])(
    "a 429 with %j is waited out, and is no Error",
    async (headers) => {
      const { result } = await ask(
        inTurn((response) => response.writeHead(429, headers).end(), columns({ values: [0.5] })),
        v2,
      );
      expect([result.phase, result.error, result.measurements.length]).toEqual(["Successful", undefined, 1]);
    },
  );

  test("the time that a 429 takes to arrive counts too", async () => {
    const late = (response) => {
      jest.spyOn(performance, "now").mockReturnValue(performance.now() + 300_000);
      response.writeHead(429, { "retry-after": "1" }).end();
    };
    expect((await ask(inTurn(late, columns()), v2)).message).toBe("rate limited for more than 5 minutes");
  });

  test("a reply that is both wide and long is read", async () => {
    const wide = Array(20_000).fill({ type: "group" });
    const handle = reply({
      data: { attributes: { columns: [...wide, { values: Array(200_000).fill(0) }] } },
    });
    expect((await ask(handle, v2, "len(result) == 200000")).phase).toBe("Successful");
  });

  test("a 429 that asks for too long is an Error", async () => {
    const { message } = await ask(
      (response) => response.writeHead(429, { "x-ratelimit-reset": "3600" }).end(),
      v2,
    );
    expect(message).toBe("rate limited for more than 5 minutes");
  });
});

describe("newRelic", () => {
  const rows = (...results: object[]) => reply({ data: { actor: { account: { nrql: { results } } } } });
  async function ask(handle, successCondition = "result.rate < 1") {
    const server = await vendor(handle);
    const account = { "base-url-nerdgraph": server.url, "personal-api-key": "s3cret", "account-id": "42" };
    const provider = { newRelic: { query: 'FROM "x" SELECT 1', profile: "eu" } };
    return {
      ...(await measured({ successCondition, provider }, { "slipway-system/eu": account })),
      request: server.requests[0],
    };
  }

  test("sends the query as a variable; one row is a map, and several a list", async () => {
    const { request, value, result } = await ask(rows({ rate: 0.5, a: 1 }));
    expect(JSON.parse(request.body).variables).toEqual({
      accountId: 42,
      query: 'FROM "x" SELECT 1',
      timeout: 5,
    });
    expect([request.headers["api-key"], value, result.metadata]).toEqual([
      "s3cret",
      '{"a":1,"rate":0.5}',
      { ResolvedNewRelicQuery: 'FROM "x" SELECT 1' },
    ]);
    expect((await ask(rows({ rate: 0 }, { rate: 2 }), "all(result, {.rate < 1})")).phase).toBe("Failed");
  });

  test.each([
    [rows(), expect.stringContaining("no data returned")],
    [rows({}), expect.stringContaining("no data returned")],
    [reply({ data: null, errors: [{ message: "NRQL Syntax Error" }] }), "NRQL Syntax Error"],
    [echoing("api-key", 401), "received non 2xx response code: 401 refused *****"],
  ])("error %#", async (handle, message) => {
    expect(await ask(handle)).toMatchObject({ phase: "Error", message });
  });

  test("waits out a limit that is reported with a 200", async () => {
    const limited = reply({
      errors: [{ message: "slow down", extensions: { errorClass: "TOO_MANY_REQUESTS" } }],
    });
    expect((await ask(inTurn(limited, rows({ rate: 0 })))).result.phase).toBe("Successful");
  });
});

describe("influxdb", () => {
  const table = (type: string, ...values: string[]) =>
    [
      `#datatype,string,long,${type}`,
      "#default,_result,,",
      ",result,table,_value",
      ...values.map((value) => `,,0,${value}`),
      "",
      "",
    ].join("\r\n");
  async function ask(handle, successCondition = "len(result) > 0") {
    const server = await vendor(handle);
    const secrets = { "slipway-system/influxdb": { address: server.url, authToken: "s3cret", org: "a&b" } };
    return {
      ...(await measured({ successCondition, provider: { influxdb: { query: "from()" } } }, secrets)),
      request: server.requests[0],
    };
  }

  test("reads every table, each by its own types", async () => {
    const csv =
      table("double", "0.5", "0.00001", "1234567", "+Inf", "") +
      table("long", "7") +
      table("string", '"a,""b"""') +
      table("boolean", "true");
    const { request, value, phase } = await ask(
      reply(csv),
      "result[0] < 1 && result[5] % 2 == 1 && result[7]",
    );
    expect([request.url, request.headers.authorization, JSON.parse(request.body).query]).toEqual([
      "/api/v2/query?org=a%26b",
      "Token s3cret",
      "from()",
    ]);
    expect([value, phase]).toEqual(['[0.5 1e-05 1.234567e+06 +Inf <nil> 7 a,"b" true]', "Successful"]);
  });

  test.each([
    [
      reply(`${table("double", "1")}#datatype,string,long\r\n,error,reference\r\n,out of memory,576\r\n`),
      "out of memory",
    ],
    [reply("OK"), "the reply is not annotated CSV"],
    [echoing("authorization", 401), "received non 2xx response code: 401 refused Token *****"],
  ])("error %#", async (handle, message) => {
    expect(await ask(handle)).toMatchObject({ phase: "Error", message });
  });
});

test.each([
  ["datadog", { datadog: { query: "q" } }],
  ["influxdb", { influxdb: { query: "q" } }],
  ["newrelic", { newRelic: { query: "q" } }],
])("a password in the address of %s does not show in an Error", async (name, provider) => {
  const { url } = await vendor((response) => response.destroy());
  const address = `${url.replace("//", "//me:passw0rd@")}/`;
  const keys = { "api-key": "k1", "app-key": "k2", authToken: "k3", "personal-api-key": "k4" };
  const account = { ...keys, address, "base-url-nerdgraph": address, org: "o", "account-id": "1" };
  const { message, shown } = await measured({ provider }, { [`slipway-system/${name}`]: account });
  expect(message).toMatch(/^(GET|POST) "\*{5}/);
  expect(shown).not.toContain("passw0rd");
});

describe("AWS", () => {
  const metric = { namespace: "AWS/ELB", metricName: "Errors", dimensions: [{ name: "LB", value: "web" }] };
  const cloudWatch = {
    metricDataQueries: [
      { id: "a", label: "", returnData: true, metricStat: { metric, period: "300", stat: "Sum", unit: "" } },
    ],
  };
  const ask = () =>
    measured({ successCondition: "all(result[0].Values, {# <= 0.2})", provider: { cloudWatch } });

  test("cloudWatch signs GetMetricData, and waits out throttling", async () => {
    const results = [
      { Id: "a", Values: [0.1, 0.2], Timestamps: [2, 1], StatusCode: "Complete" },
      { Id: "b", StatusCode: "Complete" },
    ];
    const throttled = reply({ __type: "com.amazon.coral.availability#ThrottlingException" }, 400);
    const { requests } = await inAws(
      inTurn(throttled, reply({ MetricDataResults: results, Messages: [{ Code: "Max", Value: "cut" }] })),
    );
    expect(await ask()).toMatchObject({
      phase: "Successful",
      value: "[[0.1 0.2] []]",
      metadata: { messages: "Max:cut" },
    });

    const Metric = { Namespace: "AWS/ELB", MetricName: "Errors", Dimensions: [{ Name: "LB", Value: "web" }] };
    expect(JSON.parse(requests[1].body)).toEqual({
      StartTime: T0 / 1000 - 300,
      EndTime: T0 / 1000,
      MetricDataQueries: [{ Id: "a", ReturnData: true, MetricStat: { Metric, Period: 300, Stat: "Sum" } }],
    });
    expect(requests[1].headers.authorization).toMatch(
      /^AWS4-HMAC-SHA256 Credential=AKIDOWN\/\d+\/eu-west-1\/monitoring\/aws4_request/,
    );
  });

  test("cloudWatch follows NextToken, and joins each series across the pages", async () => {
    const part = (Label, StatusCode, ...Values) => ({ Id: "a", Label, StatusCode, Values });
    const { requests } = await inAws(
      inTurn(
        reply({
          MetricDataResults: [
            part("x", "PartialData", 0.1),
            part("y", "Complete", 0),
            part("y", "Complete", 1),
          ],
          NextToken: "2",
        }),
        reply({ MetricDataResults: [part("x", "Complete", 0.9)] }),
      ),
    );
    expect(await ask()).toMatchObject({ phase: "Failed", value: "[[0.1 0.9] [0] [1]]" });
    const [first, second] = requests.map(({ body }) => JSON.parse(body));
    expect(second).toEqual({ ...first, NextToken: "2" });
  });

  test("cloudWatch names a rejection, without the session's token", async () => {
    await inAws((response, { headers }) =>
      response
        .writeHead(403)
        .end(JSON.stringify({ __type: "AccessDenied", Message: headers["x-amz-security-token"] })),
    );
    expect((await ask()).message).toBe("CloudWatch answered 403 AccessDenied: *****");
  });

  test.each([
    ["https://aps-workspaces.us-east-1.amazonaws.com/workspaces/w", true],
    ["https://aps-workspaces-fips.us-gov-west-1.api.aws", true],
    ["https://vpce-0a-b1.aps-workspaces.eu-west-1.vpce.amazonaws.com", true],
    ["http://aps-workspaces.us-east-1.amazonaws.com", false],
    ["https://aps-workspaces.s3-us-west-2.amazonaws.com", false],
    ["https://aps-workspaces.us-east-1.amazonaws.com.example.test", false],
    ["https://aps-workspaces.us-east-1.amazonaws.com@example.test", false],
  ])("%s may be signed for: %s", (address, expected) => {
    expect(isWorkspace(new URL(address), {})).toBe(expected);
  });

  test("prometheus sends nothing to a server that only calls itself a workspace", async () => {
    await inAws(vector("1"));
    const { url, requests } = await vendor(vector("1"));
    const authentication = { sigv4: { region: "us-east-2" } };
    const prometheus = { address: `${url}/aps-workspaces`, query: "up", authentication };
    expect((await measured({ provider: { prometheus } })).message).toContain("sigv4 signs only for");
    expect(requests).toEqual([]);
  });

  test("prometheus signs the GET that follows a refused POST", async () => {
    const { url, requests } = await inAws(inTurn(reply("", 403), vector("1")));
    const prometheus = {
      address: `${url}/aps-workspaces`,
      query: "a + b",
      authentication: { sigv4: { region: "us-east-2" } },
    };
    expect((await measured({ provider: { prometheus } })).message).toBeUndefined();
    expect(requests[1]).toMatchObject({
      method: "GET",
      url: expect.stringContaining("query=a%20%2B%20b"),
      headers: { authorization: expect.stringContaining("us-east-2/aps") },
    });
  });

  test("prometheus signs for a managed workspace alone, in the role that it is given", async () => {
    const credentials =
      "<AccessKeyId>AKIDROLE</AccessKeyId><SecretAccessKey>k</SecretAccessKey><SessionToken>role-token</SessionToken>";
    const assumed = reply(
      `<AssumeRoleResponse><AssumeRoleResult><Credentials>${credentials}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    );
    const { url, requests } = await inAws(inTurn(assumed, vector("1")));
    const authentication = { sigv4: { region: "us-east-2", roleArn: "arn:aws:iam::1:role/reader" } };
    for (const address of [`${url}/aps-workspaces`, url])
      expect(
        (await measured({ provider: { prometheus: { address, query: "up", authentication } } })).message,
      ).toBeUndefined();
    expect(
      requests.map(({ headers }) =>
        /=(\w+)\/\d+\/([\w/-]+)\/aws4/.exec(headers.authorization ?? "")?.slice(1),
      ),
    ).toEqual([["AKIDOWN", "us-east-2/sts"], ["AKIDROLE", "us-east-2/aps"], undefined]);
  });
});
