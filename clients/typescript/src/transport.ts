/** How a request reaches the gateway. What an answer means is the client's business. */

/** Posts JSON to a route under `/api/v2`. It rejects when no answer came, and as soon as `signal` aborts. */
export type Transport = (
  route: "check" | "wait",
  body: string,
  signal: AbortSignal,
) => Promise<{ status: number; body: string }>;

export function http(url: string, token?: string): Transport {
  // What `fetch` would refuse is refused here, where it cannot pass for a gateway that is down.
  const root = URL.canParse(url) ? new URL(url) : undefined;
  if (!root || !["http:", "https:"].includes(root.protocol) || root.username || root.password) {
    throw new TypeError("The gateway's `url` must be like http://127.0.0.1:8642.");
  }
  if (token && !/^[!-~]+$/.test(token)) {
    throw new TypeError("The `token` must be one word of ASCII, with no line break after it.");
  }
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const routes = `${root.origin}${root.pathname.replace(/\/+$/, "")}/api/v2`;
  return async (route, body, signal) => {
    const reply = await fetch(`${routes}/${route}`, { method: "POST", headers, body, signal, redirect: "manual" });
    return { status: reply.status, body: await reply.text() };
  };
}
