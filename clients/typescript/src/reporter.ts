/** What every guard does: report a step, and turn the decision into "go on with this" or a reason. */

import type { Client } from "./client.js";
import type { Decision, Event, Without } from "./records.js";

/** stoplog stopped a step that the runtime has no gentler way to stop. The message is written for the agent. */
export class Denied extends Error {
  override name = "Denied";
}

const IDENTITY = ["session", "user", "agent", "workspace", "api_key", "project", "guardrails", "labels"] as const;

/** All but `wait` and `approvalTimeout` are set on every event. */
export interface Options extends Pick<Event, (typeof IDENTITY)[number]> {
  /** No ask goes to the runtime's own approval flow: each waits for an approver on the console. */
  wait?: boolean;
  /** Seconds to wait for that approver. The default is 300. */
  approvalTimeout?: number;
}

export interface Call {
  /** Ours. It is the same when the call is resumed, so that the call counts once, and no other call has it. */
  name: string;
  /** The runtime's. Some models number their calls afresh in each reply. */
  id: string;
  tool: string;
  args: Record<string, unknown>;
  canRewrite: boolean;
}

export interface Ruling {
  verdict: Decision["verdict"];
  reason: string;
  /** The obligations. One that the guard cannot apply has made the verdict `deny`. */
  changes: Record<string, unknown>;
  decision?: Decision;
}

export function cannotApply(field: string): string {
  return `The policy allows this only with other \`${field}\`, which this runtime cannot apply.`;
}

export function changesOrThrow(ruling: Ruling): Ruling["changes"] {
  if (ruling.verdict !== "allow") throw new Denied(ruling.reason);
  return ruling.changes;
}

export class Reporter {
  readonly #client: Client;
  readonly #identity: Pick<Options, (typeof IDENTITY)[number]>;
  readonly #wait: boolean;
  readonly #approvalTimeout: number | undefined;

  constructor(client: Client, options: Options) {
    if (!options?.session) throw new TypeError("A guard needs a `session`, such as the id of the chat.");
    const { wait = false, approvalTimeout, ...identity } = options;
    // A misspelt `user` would escape its budget.
    const stranger = Object.keys(identity).find((name) => !IDENTITY.some((known) => known === name));
    if (stranger) {
      throw new TypeError(`Unknown option \`${stranger}\`; there are ${IDENTITY.join(", ")}, wait, approvalTimeout.`);
    }
    this.#client = client;
    this.#identity = identity;
    this.#wait = wait;
    this.#approvalTimeout = approvalTimeout;
  }

  async report(step: Without<Event, "session">, canApply?: string): Promise<Ruling> {
    return rulingOf(await this.#client.check({ ...step, ...this.#identity }), canApply);
  }

  /** The verdict is `ask` only where the runtime's own approval flow is to answer. */
  async call(call: Call, canAsk: boolean, signal?: AbortSignal): Promise<Ruling> {
    const { name, id, tool, args } = call;
    const ruling = await this.report({ type: "tool_call", id: `call:${name}`, call: id, tool, args }, rewritable(call));
    const asked = ruling.decision;
    if (asked?.verdict !== "ask") return ruling;
    if (ruling.verdict === "deny") {
      await this.#withdraw(name); // it could not run as approved, so nobody should be asked
      return ruling;
    }
    const needsApprover = asked.signed || asked.needs_approver || asked.needs?.length;
    if (canAsk && !this.#wait && !needsApprover) return ruling;
    const final = await this.#client.wait(asked, { timeout: this.#approvalTimeout, signal });
    if (final.verdict === "allow") return rulingOf(final, rewritable(call));
    if (signal?.aborted || final.error?.code === "timeout") await this.#withdraw(name);
    return denial(`${ruling.reason} ${final.reason ?? ""}`);
  }

  /** Reports the runtime's approval. The call is judged again, and may still be denied. */
  async grant(call: Call, asked: Decision): Promise<Ruling> {
    const ruling = await this.#answer(call.name, true, rewritable(call));
    const final = ruling.decision;
    if (final?.verdict === "ask") {
      return denial(`Since its approval was asked for, the call needs another: ${final.reason}`);
    }
    if (final?.verdict === "allow" && final.error?.code === "timeout") {
      return rulingOf({ ...final, obligations: asked.obligations }, rewritable(call)); // by `onTimeout`
    }
    if (final?.verdict === "allow" && (final.releases ?? final.resolves) !== asked.event) {
      return denial("The approval released a newer repeat of this call, so this one must not run.");
    }
    if (final?.error?.code === "unknown_ask") {
      // The ask was no longer open. It may have been granted on the console meanwhile.
      const earlier = await this.#client.wait(asked, { timeout: 2 });
      if (earlier.verdict === "allow") return rulingOf(earlier, rewritable(call));
    }
    return ruling;
  }

  async refuse(name: string): Promise<void> {
    await this.#answer(name, false);
  }

  /** Without the arguments, which content rules would take for part of the result. `call` ties the two. */
  result(call: Call, result: unknown, isError?: true): Promise<Ruling> {
    return this.report({ type: "tool_result", tool: call.tool, call: call.id, result, is_error: isError }, "result");
  }

  /** For an ask that nobody waits for. A later grant would count a call that never ran. */
  async #withdraw(name: string): Promise<void> {
    const ask = `call:${name}`;
    await this.report({ type: "approval", id: `withdrawal:${name}`, ask, approved: false, withdrawn: true });
  }

  #answer(name: string, approved: boolean, canApply?: string): Promise<Ruling> {
    const id = `${approved ? "grant" : "refusal"}:${name}`;
    return this.report({ type: "approval", id, ask: `call:${name}`, approved }, canApply);
  }
}

function rewritable(call: Call): string | undefined {
  return call.canRewrite ? "args" : undefined;
}

function denial(reason: string): Ruling {
  return { verdict: "deny", reason, changes: {} };
}

function rulingOf(decision: Decision, canApply?: string): Ruling {
  if (decision.verdict === "deny") return { ...denial(decision.reason ?? "It was denied."), decision };
  const changes = decision.obligations ?? {};
  const beyond = Object.keys(changes).find((field) => field !== canApply);
  if (beyond) return { ...denial(cannotApply(beyond)), decision };
  const asks = (decision.hits ?? []).filter((hit) => hit.verdict === "ask" && hit.mode === "enforce");
  return { verdict: decision.verdict, reason: asks.map((hit) => hit.reason).join(" "), changes, decision };
}
