// An OpenID provider on loopback. Each client's tokens have the claims that the first argument gives for it.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";

const claims = JSON.parse(process.argv[2]);
const { default: Provider } = await import(process.argv[3]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const returns = process.argv.slice(5); // with these, people can sign in to the client `console`, each by their name
const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const client = { client_secret: "secret", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
  const provider = new Provider(issuer, {
    clients: [
      ...Object.keys(claims).map((client_id) => ({ client_id, ...client })),
      { client_id: "console", client_secret: "secret", redirect_uris: returns.length ? returns : [issuer] },
    ],
    pkce: { required: () => true },
    conformIdTokenClaims: false,
    claims: { openid: ["sub"], profile: ["roles", "teams", "padding"], email: ["email", "email_verified"] },
    findAccount: (context, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...claims[accountId] }) }),
    jwks: { keys: [key] },
    ttl: { ClientCredentials: (context, token, { clientId }) => claims[clientId].lifetime ?? 3600, IdToken: (context, token) => claims[token.available.sub].lifetime ?? 3600 },
    extraTokenClaims: (context, token) => claims[token.clientId],
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        defaultResource: (context, { clientId }) => (clientId === "console" ? undefined : process.argv[4]),
        getResourceServerInfo: (context, audience) => ({ scope: "", audience, accessTokenFormat: "jwt" }),
      },
    },
  });
  const respond = provider.callback();
  server.on("request", async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, issuer);
    if (!pathname.startsWith("/interaction/")) return respond(request, response);
    const { session, prompt } = await provider.interactionDetails(request, response);
    const accountId = prompt.name === "login" ? searchParams.get("name") : session.accountId;
    if (!accountId) return response.setHeader("Content-Type", "text/html").end('<form><input name="name" aria-label="Name"></form>');
    const grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid profile email");
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  });
  console.log(issuer);
});
