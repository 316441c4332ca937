import { describe, expect, test } from "@jest/globals";
import { z } from "zod";
import { evaluatorFor } from "../steps/testing/run-step.ts";
import { renderConfig } from "./config.ts";
import { evaluateBare, projectEnvironment, renderTemplate, untilRead, withVars } from "./index.ts";
import { Secrets } from "./secrets.ts";
import { render } from "./template.ts";
import { withReads } from "./with-reads.ts";

const from = (name: string) => ({ origin: { kind: "Warehouse", name } }) as const;
const encoded = (token: string) => ({ token: Buffer.from(token).toString("base64") });
const TOKEN = `p@ss word/${"x".repeat(70)}`;
const OBJECTS = {
  "Secret shop/api": { data: encoded(TOKEN) },
  "Secret shared/open": {
    metadata: { labels: { "kargo.akuity.io/cred-type": "generic" } },
    data: encoded("for-all"),
  },
  "Secret shared/git": {
    metadata: { labels: { "kargo.akuity.io/cred-type": "git" } },
    data: encoded("hidden"),
  },
  "ConfigMap shop/names": { data: { secret: "api" } },
  "ConfigMap shared/names": { data: { region: "eu" } },
  "Stage shop/test": { status: { metadata: { tier: 2 } } },
  "Freight shop/abc": { status: { metadata: { signed: true } } },
};

const SOURCES = {
  project: "shop",
  sharedNamespace: "shared",
  read: async ({ kind }, { namespace, name }) => OBJECTS[`${kind} ${namespace}/${name}`],
};

function environment(secrets = new Secrets(), answers = new Map()) {
  const base = projectEnvironment(
    {
      freight: [
        {
          ...from("code"),
          commits: [{ repoURL: "https://git.test/Shop.git", id: "c0ffee" }],
          images: [{ repoURL: "both", tag: "a" }],
          charts: [
            { repoURL: "oci://charts.test/web", version: "2.0.0" },
            { repoURL: "https://charts.test", name: "db", version: "3.0.0" },
          ],
        },
        {
          ...from("image"),
          images: [
            { repoURL: "web", tag: "1.10" },
            { repoURL: "both", tag: "b" },
            { repoURL: "soon", tag: "c" },
          ],
          artifacts: [{ subscriptionName: "model", version: "v7" }],
        },
      ],
      offers: [{ ...from("late"), images: [{ repoURL: "soon" }] }],
      answers,
      now: 0,
    },
    secrets,
  );
  return withVars(base, [
    { name: "build", value: "main-1234567" },
    { name: "label", value: "${{ vars.build }}!" },
  ]);
}

function evaluated(evaluate, secrets?: Secrets) {
  return withReads(SOURCES, (answers) => untilRead(() => evaluate(environment(secrets, answers))));
}

function rendered(template: string, secrets?: Secrets) {
  return evaluated((scope) => renderTemplate(template, scope), secrets);
}

function configFrom(raw, schema, scope = environment()) {
  return renderConfig(raw, schema, async (templates) => templates.map((each) => render(each, scope)));
}

test.each<[string, unknown]>([
  ["42", "42"],
  ["${{ 40 + 2 }}", 42],
  ["${{ 1 }}.${% 5 %}", 1.5],
  ["${{ 1 }}.${% 10 %}", "1.10"],
  ["${{ float('1.10') }}", 1.1],
  ["${{ 9007199254740993 }}", "9007199254740993"],
  ["${% {a: {b: 1}} %}", { a: { b: 1 } }],
  ["list: ${{ [1, 'a'] }}", 'list: [1,"a"]'],
  ["${{ 'false' }}", false],
  ["${{ 'T' }}", "T"],
  ["${{ 'False' }}", "False"],
  ["${{ nil }}", null],
  ["${{ vars.absent }}\n", null],
  ["a: ${{ toJSON(vars.absent) }}", "a: null"],
  [
    "v${{ configMap('names').absent }}${{ secret('api').absent }}${{ imageFrom('web').Annotations.absent }}",
    "v",
  ],
  ["${{ [freightStatus('abc'), freightStatus('x')] }}", [{ metadata: { signed: true } }, null]],
  ["${{ '12e3456' }}", "12e3456"],
  ["${{ 'NaN' }}", "NaN"],
  ["id-${{ 9007199254740993 }}", "id-9007199254740993"],
  ["line ${{ 1 }}\n", "line 1\n"],
  ["${{ '${' + '{ 1 }' + '}' }}", "${{ 1 }}"],
  ["${{ vars.label }}", "main-1234567!"],
  ['${{ vars.build | split("-") | last() | quote() }}', "1234567"],
  ["${{ quote('1.10') }}", "1.10"],
  ["${{ quote({a: 1}) }}\n", '{"a":1}\n'],
  ["${{ unsafeQuote('a') }}", '"a"'],
  ["${{ asJSON([1]) }}", "[\n  1\n]\n"],
  ["${{ asYAML({a: ['no']}) }}", 'a:\n    - "no"\n'],
  ["${{ commitFrom('https://git.test/shop').ID }}", "c0ffee"],
  ["${{ imageFrom('Web')?.Tag ?? 'none' }}", "none"],
  ["${{ imageFrom('both', warehouse('image')).Tag }}", "b"],
  ["${{ chartFrom('oci://charts.test/web', warehouse('code')).Version }}", "2.0.0"],
  ["${{ chartFrom('https://charts.test', 'db').Version }}", "3.0.0"],
  ["${{ artifactFrom('model').Version }}", "v7"],
  ["${{ secret(configMap('names').secret).token }}", TOKEN],
  ["${{ secrets.api.token }}", TOKEN],
  ["${{ secret('absent') }}", {}],
  ["${{ configMap('names').approved == '' }}", true],
  ["${{ configMap('names').approved != nil }}", false],
  ["${{ nil == secret('api')['other'] }}", true],
  ["${{ configMap('names').secret != nil }}", true],
  ["${{ sharedSecret('open').token }}", "for-all"],
  ["${{ sharedSecret('git') }}", {}],
  ["${{ sharedConfigMap('names').region }}", "eu"],
  ["${{ [stageMetadata('test').tier, freightMetadata('abc').signed, stageMetadata('x')] }}", [2, true, null]],
  ["${{ semverParse('v1.2.3-rc.1').Minor() + 1 }}", 3],
  ["${{ semverParse('1.2.3').IncMinor() }}", "1.3.0"],
  [
    "${{ map(['2.0.0', '1.3.0', '1.2.4', '1.2.3+b', 'v1.2.3', 'x'], semverDiff('1.2.3', #)) | join(' ') }}",
    "Major Minor Patch Metadata None Incomparable",
  ],
])("%j gives %j", async (template, expected) => {
  expect(await rendered(template)).toEqual(expected);
});

test.each([
  ["${{ 1", "never closed"],
  ["v${{ vars.tga }}", "vars.tga is nil, and cannot be part of a text"],
  ["${{ 1 }}${{ imageFrom('x')?.Tag }}", "imageFrom('x')?.Tag is nil"],
  ["${{ quote(vars.tga) }}", "cannot evaluate quote(vars.tga): nil cannot be quoted"],
  ["${{ 'v' + string(vars.tga) }}", "nil cannot be made a string"],
  ["${{ unsafeQuote(vars.tga) }}", "nil cannot be quoted"],
  ["${{ chartRepo }}", 'cannot evaluate chartRepo: unknown name "chartRepo"'],
  ["${{ imageFrom('web').tag }}", 'no field "tag"'],
  ["${{ imageFrom('both') }}", "Warehouses code and image"],
  ["${{ imageFrom('soon') }}", "Warehouses image and late"],
  ["${{ imageFrom('web', 'image') }}", "expected an origin"],
  ["${{ semverParse('latest') }}", "not a semantic version"],
  ["${{ semverParse('1.0.0').constructor() }}", "no method"],
  ["${{ map(1..200, secret(string(#))) }}", "more than 100 objects"],
])("%j is an error", async (template, why) => {
  await expect(rendered(template)).rejects.toThrow(why);
});

test("a variable with nil in its text is an error only where it is read", () => {
  const vars = [
    { name: "tag", value: "v${{ vars.tga }}" },
    { name: "image", value: "web:${{ vars.tag }}" },
  ];
  const outer = withVars({ now: 0 }, vars);
  const inner = withVars(outer, [{ name: "tag", value: "v2" }]);
  expect(renderTemplate("${{ vars.tag }}", inner)).toBe("v2");
  expect(() => renderTemplate("${{ vars.tag }}", outer)).toThrow("vars.tga is nil");
  expect(() => renderTemplate("${{ vars.image ?? 'none' }}", inner)).toThrow("vars.tga is nil");
});

test("a bare expression takes and gives JSON", () => {
  expect(evaluateBare("{n: len(doc.items)}", { doc: { items: [1, 2] } }, { now: 0 })).toEqual({ n: 2 });
});

describe("a step's config", () => {
  const schema = z.strictObject({
    tags: z.array(z.string()).optional(),
    either: z.union([z.string(), z.array(z.string())]).optional(),
    count: z.int().optional(),
    on: z.boolean().optional(),
    any: z.unknown().optional(),
  });
  const tag = "${{ imageFrom('web').Tag }}";

  test.each([
    [
      { tags: [tag, "${{ 'true' }}", "${{ {a: 1} }}", "${{ 'null' }}"] },
      { tags: ["1.10", "true", '{"a":1}', "null"] },
    ],
    [{ either: tag }, { either: "1.10" }],
    [{ either: `${tag}\n` }, { either: "1.10\n" }],
    [{ either: [tag] }, { either: ["1.10"] }],
    [
      { count: "${{ '7' }}", any: { "${{ key }}": tag } },
      { count: 7, any: { "${{ key }}": "1.10" } },
    ],
    [
      { count: "${{ '007' }}", on: "${{ 'True' }}" },
      { count: 7, on: true },
    ],
  ])("%j becomes %j", async (raw, expected) => {
    expect(await configFrom(raw, schema)).toEqual(expected);
  });

  test.each([
    [{ tags: ["${{ vars.misspelt }}"] }, "tags[0]: Invalid input: expected string, received null"],
    [{ count: tag }, "count: Invalid input: expected int"],
    [{ count: "7" }, "count: Invalid input: expected number"],
    [{ tgas: [] }, '"tgas"'],
  ])("%j is invalid", async (raw, why) => {
    await expect(configFrom(raw, schema)).rejects.toThrow(why);
  });

  test("of a step that writes values to a file takes nil only where it is spelt out", async () => {
    const written = (any) =>
      renderConfig({ any }, schema, async (all) => all.map((each) => render(each, withVars({ now: 0 }))), {
        refusesNil: true,
      });
    await expect(written(["${{ vars.tga }}"])).rejects.toThrow("${{ vars.tga }} is nil");
    expect(await written([null, "${{ nil }}", "${{ vars.tga ?? nil }}"])).toEqual({
      any: [null, null, null],
    });
  });

  test("is checked a few times, however many of its fields need their text", async () => {
    let checks = 0;
    const counted = z.preprocess((config) => (checks++, config), schema);
    const [tags, any] = [Array(500).fill("${{ 7 }}"), Array(500).fill(tag)];
    expect(await configFrom({ tags, any, count: "${{ '007' }}" }, counted)).toEqual({
      tags: Array(500).fill("7"),
      any: Array(500).fill("1.10"),
      count: 7,
    });
    expect(checks).toBe(4);
  });
});

describe("a variable", () => {
  const holding = (text: string) => withVars(environment(), [{ name: "tag", value: `\${{ "${text}" }}` }]);

  test.each(["1.10", "2.0", "0123456", "1234e56", "20260101120000123456", "7"])(
    "keeps the tag %s",
    async (tag) => {
      const config = { tag: "${{ vars.tag }}", image: "web:${{ vars.tag }}", value: "${{ vars.tag }}" };
      const schema = z.object({ tag: z.string(), image: z.string(), value: z.json().transform(String) });
      expect(await configFrom(config, schema, holding(tag))).toEqual({
        tag,
        image: `web:${tag}`,
        value: tag,
      });
    },
  );

  test("is a number where that loses nothing", () => {
    expect(renderTemplate("${{ vars.tag * 2 }}", holding("1.5"))).toBe(3);
  });
});

describe("an image in an output", () => {
  const read = (image: object, source: string) =>
    evaluatorFor(undefined, { outputs: { a: { image } } }).render([`\${{ outputs.a.image.${source} }}`]);

  test.each([
    ["as it is stored", { repoURL: "web", tag: "v1" }],
    ["as the first release stored it", { RepoURL: "web", Tag: "v1", Digest: "", Annotations: {} }],
  ])("has the fields of imageFrom, %s", async (_name, image) => {
    expect(await read(image, "Tag")).toMatchObject([{ value: "v1" }]);
    expect(await read(image, "Digest")).toMatchObject([{ value: "" }]);
  });
});

describe("what a Secret gave", () => {
  test.each([
    "${{ secret('api').token }}",
    "${{ upper(secret('api').token) }}",
    "${{ toBase64('user:' + secret('api').token) }}",
    "${{ secrets.api.token[2:20] }}",
    `\${{ quote('"' + upper(secret('api').token) + '\\n') }}`,
  ])("is masked after %s", async (template) => {
    const secrets = new Secrets();
    expect(secrets.mask(`<${await rendered(template, secrets)}>`)).toBe("<*****>");
  });

  async function holdingToken(secrets: Secrets) {
    return evaluated(
      (scope) => withVars(scope, [{ name: "token", value: "${{ secret('api').token }}" }]),
      secrets,
    );
  }

  test.each([
    "upper(vars.token)",
    "vars.token[2:20]",
    "toBase64('user:' + vars.token)",
    "split(vars.token, '/')[1]",
    "let held = vars; replace(held['token'], ' ', '_')",
  ])("is masked after %s, which reshapes a variable", async (source) => {
    for (const evaluate of [
      (scope) => renderTemplate(`\${{ ${source} }}`, scope),
      (scope) => evaluateBare(source, {}, scope),
    ]) {
      const secrets = new Secrets();
      const result = evaluate(await holdingToken(secrets));
      expect(secrets.mask(`<${result}>`)).toBe("<*****>");
    }
  });

  test("leaves readable what is made from other variables, or only quotes it", async () => {
    const secrets = new Secrets();
    const template = "${{ upper(vars.build) }} ${{ 'Bearer ' + vars.token }}";
    const result = renderTemplate(template, await holdingToken(secrets));
    expect(secrets.mask(result)).toBe("MAIN-1234567 Bearer *****");
  });

  test("leaves readable an image's tag in a variable beside it", async () => {
    const secrets = new Secrets();
    const image = { name: "image", value: "${% {repoURL: 'web', tag: 'v1.4.0'} %}" };
    const result = renderTemplate("${{ vars.image.Tag }}", withVars(await holdingToken(secrets), [image]));
    expect(secrets.mask(result)).toBe("v1.4.0");
  });

  test("is not quoted in part by an error", async () => {
    await expect(rendered("${{ int(secret('api').token) }}")).rejects.toThrow(": not an int: *****");
  });

  test("is masked in URLs, keys and numbers, and a short one only where it stands alone", () => {
    const secrets = new Secrets();
    secrets.add({ a: "p@ss word", b: "123456", c: "1" });
    expect(secrets.maskData({ "p@ss word": ["?q=p%40ss+word", 123456, "1", "v1"] })).toEqual({
      "*****": ["?q=*****", "*****", "*****", "v1"],
    });
  });
});
