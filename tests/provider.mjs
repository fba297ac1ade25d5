// An OpenID provider on loopback. Each client's tokens have the claims that the first argument gives for it.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";

const claims = JSON.parse(process.argv[2]);
const { default: Provider } = await import(process.argv[3]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const client = { client_secret: "secret", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
  const provider = new Provider(issuer, {
    clients: Object.keys(claims).map((client_id) => ({ client_id, ...client })),
    jwks: { keys: [key] },
    ttl: { ClientCredentials: (context, token, { clientId }) => claims[clientId].lifetime ?? 3600 },
    extraTokenClaims: (context, token) => claims[token.clientId],
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        defaultResource: () => process.argv[4],
        getResourceServerInfo: (context, audience) => ({ scope: "", audience, accessTokenFormat: "jwt" }),
      },
    },
  });
  server.on("request", provider.callback());
  console.log(issuer);
});
