import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, type Event, http } from "stoplog";
import { answerOnConsole, serve, token, url } from "./gateway.ts";

const client = new Client({ url, token, timeout: 60 });
const lenient = new Client({ url, token, timeout: 60, onTimeout: "allow" });

function call(command: unknown): Event {
  return { session: crypto.randomUUID(), type: "tool_call", tool: "run", args: { command } };
}

test("check gives the policy's verdicts and obligations", async () => {
  assert.equal((await client.check(call("hello"))).verdict, "allow");
  const denied = await client.check(call("forbidden"));
  assert.deepEqual([denied.verdict, denied.hits?.[0]?.kind], ["deny", "BlockToolArgMatch"]);
  assert.deepEqual((await client.check(call("pat@example.com"))).obligations, { args: { command: "[EMAIL]" } });
});

for (const approved of [true, false]) {
  test(`wait gives the approver's answer: ${approved}`, async () => {
    const event = call("risky");
    const asked = await client.check(event);
    const [final] = await Promise.all([client.wait(asked), answerOnConsole(event.session, approved)]);
    assert.deepEqual([final.verdict, final.resolves], [approved ? "allow" : "deny", asked.event]);
  });
}

test("a long wait is made of parts, and misses no answer between them", async () => {
  const event = call("risky");
  const parts: number[] = [];
  const hurried = new Client({
    async transport(route, body, signal) {
      const { decision, timeout } = JSON.parse(body);
      if (parts.push(timeout) === 2) await answerOnConsole(event.session, true);
      return http(url, token)(route, parts.length === 1 ? JSON.stringify({ decision, timeout: 0 }) : body, signal);
    },
  });
  assert.equal((await hurried.wait(await client.check(event), { timeout: 90 })).verdict, "allow");
  assert.deepEqual(parts, [50, 40]);
});

test("an ask that nobody answers is denied, whatever onTimeout is", async () => {
  const final = await lenient.wait(await client.check(call("risky")), { timeout: 0.1 });
  assert.deepEqual([final.verdict, final.reason], ["deny", "Nobody answered the ask within 0.1 s."]);
});

test("wait gives back a decision that is no ask", async () => {
  const decision = await client.check(call("hello"));
  assert.equal(await client.wait(decision), decision);
});

test("a bad event is denied with its cause, whatever onTimeout is", async () => {
  const circle: unknown[] = [];
  circle.push(circle);
  const bad: [Event, string, RegExp][] = [
    // @ts-expect-error: the types know the schema too
    [{ session: "s", type: "tool_call" }, "invalid_event", /tool/],
    [call(Number.NaN), "invalid_event", /NaN/],
    [call(1n), "invalid_event", /BigInt/],
    [call(circle), "invalid_event", /circular/],
    [call(new Set(["forbidden"])), "invalid_event", /Set/],
    [call(Buffer.from("forbidden")), "invalid_event", /Buffer/],
    [call("é".repeat(3 << 20)), "too_large", /4 MiB/],
  ];
  for (const [event, code, cause] of bad) {
    const decision = await lenient.check(event);
    assert.deepEqual([decision.verdict, decision.error?.code], ["deny", code]);
    assert.match(decision.reason ?? "", cause);
  }
});

test("half a surrogate pair does not spoil an event", async () => {
  assert.equal((await client.check(call("cut \ud83d"))).verdict, "allow");
});

test("a refusal denies, whatever onTimeout is", async (t) => {
  const page = await serve(t, (_request, reply) => reply.end("<html>"));
  const moved = await serve(t, (_request, reply) => reply.writeHead(307, { Location: page }).end());
  const refusals = [
    [url, /token/],
    [page, /status 200, is not a decision/],
    [moved, /status 307/],
  ] as const;
  for (const [url, cause] of refusals) {
    const decision = await new Client({ url, token: "wrong", onTimeout: "allow" }).check(call("hello"));
    assert.deepEqual([decision.verdict, decision.error?.code], ["deny", "unavailable"]);
    assert.match(decision.reason ?? "", cause);
  }
});

test("a proxy that refuses a large event before it has read it denies, and so does a failed handshake", async (t) => {
  const early = await serve(t, (request, reply) => {
    reply.writeHead(413, { Connection: "close" }).end("<html>", () => request.socket.destroy());
  });
  for (const url of [early, early, early, early.replace("http:", "https:")]) {
    const decision = await new Client({ url, onTimeout: "allow" }).check(call("x".repeat(4_000_000)));
    assert.deepEqual([decision.verdict, decision.error?.code], ["deny", "unavailable"], decision.reason ?? "");
  }
});

test("a gateway that is silent or hangs up gives onTimeout's verdict", async (t) => {
  for (const url of [await serve(t, () => {}), await serve(t, (request) => request.socket.destroy())]) {
    for (const onTimeout of [undefined, "allow"] as const) {
      const decision = await new Client({ url, timeout: 0.2, onTimeout }).check(call("hello"));
      assert.deepEqual([decision.verdict, decision.error?.code], [onTimeout ?? "deny", "timeout"]);
      assert.match(decision.reason ?? "", /did not answer \(.+\)/);
    }
  }
});

test("bad options are refused at once", () => {
  assert.throws(() => new Client({ url: "localhost:8642" }), /must be like http/);
  assert.throws(() => new Client({ url, token: "one\n" }), /no line break/);
  assert.throws(() => new Client({ url, timeout: 0 }), /positive number/);
});

test("a change is sent in a form that an older worker cannot take for a grant", async () => {
  const sent: unknown[] = [];
  const watched = new Client({
    transport(route, body, signal) {
      sent.push(JSON.parse(body).approved);
      return http(url, token)(route, body, signal);
    },
  });
  await watched.check({ session: "changed", type: "approval", ask: "e1", approved: true, args: { command: "ls" } });
  assert.deepEqual(sent, ["changed"]);
});
