import { PROTO_FILES } from "@slipway/api/descriptors";
import {
  type ServerReflectionRequest,
  type ServerReflectionResponse,
  ServerReflectionService,
} from "@slipway/api/reflection";
import { type Server, Status } from "nice-grpc";

type ProtoFile = (typeof PROTO_FILES)[number];
type Answer = ServerReflectionResponse["messageResponse"];

const ALWAYS_SERVED = ["grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection"];

export function addReflection(server: Server, services: ReadonlySet<string>): void {
  async function* serverReflectionInfo(
    requests: AsyncIterable<ServerReflectionRequest>,
  ): AsyncIterable<ServerReflectionResponse> {
    for await (const request of requests) {
      yield { validHost: request.host, originalRequest: request, messageResponse: answer(request, services) };
    }
  }
  // Many clients know only v1alpha, which differs in nothing but its name.
  for (const version of ["v1", "v1alpha"]) {
    const method = ServerReflectionService.serverReflectionInfo;
    server.add(
      { serverReflectionInfo: { ...method, path: method.path.replace("v1", version) } },
      { serverReflectionInfo },
    );
  }
}

function answer(
  { messageRequest: question }: ServerReflectionRequest,
  services: ReadonlySet<string>,
): Answer {
  switch (question?.$case) {
    case "listServices":
      return {
        $case: "listServicesResponse",
        value: { service: [...ALWAYS_SERVED, ...services].map((name) => ({ name })) },
      };
    case "fileByFilename":
      return describe(PROTO_FILES.find(({ name }) => name === question.value));
    case "fileContainingSymbol":
      return describe(
        PROTO_FILES.find(({ symbols }) =>
          symbols.some((symbol) => `${question.value}.`.startsWith(`${symbol}.`)),
        ),
      );
    case undefined:
      return describe(undefined);
  }
}

function describe(file: ProtoFile | undefined): Answer {
  if (file === undefined)
    return { $case: "errorResponse", value: { errorCode: Status.NOT_FOUND, errorMessage: "not found" } };
  const fileDescriptorProto = [...new Set(withImports(file))].map(({ encoded }) =>
    Buffer.from(encoded, "base64"),
  );
  return { $case: "fileDescriptorResponse", value: { fileDescriptorProto } };
}

function withImports(file: ProtoFile): ProtoFile[] {
  const imports: readonly string[] = file.imports;
  return [file, ...PROTO_FILES.filter(({ name }) => imports.includes(name)).flatMap(withImports)];
}
