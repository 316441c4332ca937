import { ServerInterceptingCall, type ServerInterceptor } from "@grpc/grpc-js";

/** Carries the user that a verified client certificate names. Whatever a caller sends under it is dropped. */
export const CERTIFIED_USER = "slipway-certified-bin";

/** As the API server reads a certificate: the common name is the user, and the organisations are the groups. */
export const noteCertifiedUser: ServerInterceptor = (_method, call) =>
  new ServerInterceptingCall(call, {
    start: (next) =>
      next({
        onReceiveMetadata(metadata, pass) {
          metadata.remove(CERTIFIED_USER);
          // gRPC gives the certificate only if it was verified.
          const { subject, valid_to: validTo = "" } = call.getAuthContext().sslPeerCertificate ?? {};
          const username = [subject?.CN].flat().at(-1);
          if (username) {
            const groups = [subject?.O ?? [], "system:authenticated"].flat();
            const notAfter = Date.parse(validTo);
            metadata.set(CERTIFIED_USER, Buffer.from(JSON.stringify({ username, groups, notAfter })));
          }
          pass(metadata);
        },
      }),
  });
