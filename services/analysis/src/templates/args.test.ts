import { expect, test } from "@jest/globals";
import type { Argument } from "@slipway/resources";
import { metric } from "../runs/testing/builders.ts";
import { argFiller, unresolvedIn, usesArg } from "./args.ts";

const fillArgs = (metrics, args, secrets?) => metrics.map(argFiller(args, secrets));

const args: Argument[] = [
  { name: "app", value: "shop" },
  { name: "a.b-c", value: 'say "$&"\n' },
  { name: "nested", value: "{{args.app}}" },
  { name: "token", value: "ignored", valueFrom: { secretKeyRef: { name: "api", key: "token" } } },
];

test.each<[string, string, string]>([
  ["allows inner spaces", "{{args.app}}-{{  args.app }}", "shop-shop"],
  ["inserts a value literally", "{{args.a.b-c}}", 'say "$&"\n'],
  ["does not search what it inserted", "{{args.nested}}", "{{args.app}}"],
  ["leaves single braces alone", 'up{app="{{args.app}}"}', 'up{app="shop"}'],
  ["leaves an unclosed placeholder alone", "{{args.app", "{{args.app"],
  ["puts a stand-in for a secret", "{{args.token}}", "temp-for-secret"],
  [
    "fills an arg inside another tool's template",
    '{{ with secret "db/{{args.app}}" }}',
    '{{ with secret "db/shop" }}',
  ],
  ["fills an arg between braces", '{{{args.app}}} {"a":{"b":{{args.app}}}}', '{shop} {"a":{"b":shop}}'],
  ["fills an arg after an unclosed template", "{{ {{args.app}}", "{{ shop"],
])("%s", (_name, name, expected) => {
  expect(fillArgs([metric({ name })], args)[0]?.name).toBe(expected);
});

test.each([
  '{{- with secret "x" -}}{{ .Data.data.password }}{{ end }}',
  "kubectl get pods -o go-template='{{range .items}}{{.metadata.name}}{{end}}'",
  "{{ .args.app }} {{ .Args.app }} {{ $args.app }} {{ args }} {{ arg.other }} {{inputs.app}} ${{ vars.app }} {{}}",
])("leaves %s as it is", (text) => {
  const job = { metadata: { annotations: { [text]: text } } };
  expect(fillArgs([metric({ provider: { job } })], args)[0].provider.job).toEqual(job);
  expect([usesArg("{{ end }}"), unresolvedIn(text, args)]).toEqual([false, []]);
});

test.each(["args.ap", " args.missing ", "args.", "arg.app", "Args.app", "args.app | quote"])(
  "refuses {{%s}}",
  (inner) => {
    const name = `{{ if x }}{{${inner}}}`;
    expect(() => fillArgs([metric({ name })], args)).toThrow(`failed to resolve {{${inner}}}`);
    expect(unresolvedIn(name, args)).toEqual([inner]);
  },
);

test("fills keys and values at any depth, and a Secret beats a value", () => {
  const web = { url: "u", jsonBody: { "{{args.app}}": [{ token: "{{args.token}}" }, 1, null] } };
  const [filled] = fillArgs([metric({ provider: { web } })], args, new Map([["token", "s3cret"]]));
  expect(filled?.provider.web?.jsonBody).toEqual({ shop: [{ token: "s3cret" }, 1, null] });
});

test("refuses to grow without bound", () => {
  const large = [{ name: "x", value: "x".repeat(100_000) }];
  expect(() => fillArgs([metric({ name: "{{args.x}}".repeat(10_000) })], large)).toThrow(/add more than/);
});
