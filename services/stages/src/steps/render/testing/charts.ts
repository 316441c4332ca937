import { once } from "node:events";
import { createServer } from "node:http";
import { create } from "tar";
import { NO_CREDENTIAL } from "../../../clients/credentials/testing/none.ts";
import { workspaceWith } from "../../workspace/testing/tree.ts";

export const configMap = (name, data = "{}") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata: ${data}\n`;

/** The files of a chart in `dir` that renders its version and values. */
export function chart(dir, { name = dir.replace(/.*\//, ""), version = "1.0.0", more = "" } = {}) {
  return {
    [`${dir}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: ${version}\n${more}`,
    [`${dir}/values.yaml`]: "{}\n",
    [`${dir}/templates/map.yaml`]: configMap(
      "{{ .Release.Name }}-{{ .Chart.Name }}",
      "{version: {{ quote .Chart.Version }}, values: {{ toJson .Values | quote }} }",
    ),
  };
}

export async function archive(files) {
  const { root } = await workspaceWith(files);
  return create({ cwd: root, gzip: true }, Object.keys(files)).concat();
}

/** A chart repository on loopback with two versions of `db`. It wants the password that `findCredential` gives. */
export async function serveCharts(extraFiles = {}) {
  const versions = ["1.0.0", "1.1.0"];
  const entries = versions.map((version) => ({
    apiVersion: "v2",
    name: "db",
    version,
    urls: [`db-${version}.tgz`],
  }));
  const bodies = { "/index.yaml": JSON.stringify({ apiVersion: "v1", entries: { db: entries } }) };
  for (const version of versions) {
    bodies[`/db-${version}.tgz`] = await archive({ ...chart("db", { version }), ...extraFiles });
  }
  const [username, password] = ["robot", 'p"a: ss#'];
  const server = createServer(({ url, headers }, response) => {
    if (headers.authorization === `Basic ${btoa(`${username}:${password}`)}`) response.end(bodies[url]);
    else response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const findCredential = async (type, repoURL) =>
    type === "helm" && repoURL === url ? { kind: "password", username, password } : NO_CREDENTIAL;
  return { url, findCredential };
}
