/** The real gateway that tests/clients/test_typescript.py starts. Its policy is there too. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

function given(name: string): string {
  const value = process.env[`STOPLOG_TEST_${name}`];
  assert(value, "Run these tests with `pytest tests/clients`, which starts a gateway.");
  return value;
}

export const url = given("URL");
/** It was made with `--own-prompt`, and `plainToken` without. */
export const token = given("RUNTIME");
export const plainToken = given("PLAIN");

async function asApprover(body?: object): Promise<unknown> {
  const reply = await fetch(`${url}/api/v2/approvals`, {
    headers: { Authorization: `Bearer ${given("APPROVER")}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  assert.equal(reply.status, 200);
  return reply.json();
}

export async function heldCall(session: string): Promise<{ session: string; ask: string }> {
  for (;;) {
    const { held } = (await asApprover()) as { held: { session: string; ask: string }[] };
    const found = held.find((each) => each.session === `runtime:${session}`);
    if (found) return { session: found.session, ask: found.ask };
    await sleep(50);
  }
}

export async function answerOnConsole(session: string, approved: boolean): Promise<void> {
  await asApprover({ ...(await heldCall(session)), approved });
}

/** Gives the URL of a server on loopback, which ends with the test. */
export async function serve(test: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  test.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
