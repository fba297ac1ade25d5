// Every failure is an Error in words that say what to do next.

export const token = {
  get: () => sessionStorage.getItem("token"),
  forget: () => sessionStorage.removeItem("token"),
  // Chat programs and word processors put quotes and spaces around what is pasted.
  set(pasted) {
    const secret = pasted.replace(/^[\s"'`“”‘’„«»]+|[\s"'`“”‘’„«»]+$/g, "").replace(/^Bearer /, "");
    if (!/^[!-~]+$/.test(secret)) throw new Error("That is not a token. Copy it again, with nothing around it.");
    sessionStorage.setItem("token", secret);
  },
};

// No other site's page can send this header, so the server takes the sign-in's cookie only with it.
const OWN_PAGE = { "Stoplog-Console": "1" };
export const endSignIn = () => fetch("auth/sign-out", { method: "POST", headers: OWN_PAGE }).then((reply) => reply.ok, () => false);

export const given = (query) => Object.entries(query).filter(([, value]) => value || value === 0);

export async function api(route, query = {}, body = undefined) {
  let response, answer;
  try {
    response = await fetch(`api/v2/${route}?${new URLSearchParams(given(query))}`, {
      method: body !== undefined ? "POST" : "GET",
      headers: { ...OWN_PAGE, ...(token.get() && { Authorization: `Bearer ${token.get()}` }) },
      body: typeof body === "string" ? body : body && JSON.stringify(body),
      signal: AbortSignal.timeout(route === "status" ? 5_000 : 120_000),
    });
    answer = JSON.parse(await response.text(), exact);
  } catch {
    throw new Error("The server does not answer. Check your connection, or that it is running.");
  }
  if (!response.ok) {
    throw Object.assign(new Error(answer.error?.message ?? "The server refused. Try again."), {
      status: response.status, code: answer.error?.code, signIn: response.headers.get("Stoplog-Sign-In"),
    });
  }
  return answer;
}

// A long number keeps its digits, so that an approver sees the argument that will run.
export const exact = (_, value, parsed) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(parsed.source) : value;
