// A stand-in for Microsoft Entra's token endpoint and ACR's token exchange, from their docs.
export const TENANT = "99999999-9999-4999-8999-999999999999";

export function azureStandIn({ podToken, issue, holderOf }) {
  /** `registries` has, by client ID, the hosts that know each federated identity. */
  const azure = { registries: {}, entra, exchange };

  function entra({ url, form }) {
    const isValid =
      url.pathname === `/${TENANT}/oauth2/v2.0/token` &&
      form.client_assertion === podToken &&
      form.scope === "https://containerregistry.azure.net/.default" &&
      form.client_id in azure.registries;
    if (!isValid)
      return [
        400,
        {
          error: "invalid_client",
          error_description: "AADSTS70021: No matching federated identity record found.",
          error_codes: [70_021],
        },
      ];
    return [
      200,
      { token_type: "Bearer", expires_in: 3599, access_token: issue("entra", form.client_id).token },
    ];
  }

  function exchange({ url, form }) {
    const client = holderOf(form.access_token);
    if (
      form.grant_type !== "access_token" ||
      form.service !== url.host ||
      !azure.registries[client]?.includes(url.host)
    )
      return [401, { errors: [{ code: "UNAUTHORIZED" }] }];
    return [200, { refresh_token: issue("00000000-0000-0000-0000-000000000000", client).token }];
  }
  return azure;
}
