/** `check` and `wait`. A missing verdict is a decision too, which names its cause. */

import { type Decision, type Event, unjudged } from "./records.js";
import { http, type Transport } from "./transport.js";

const EVENT_BYTES = 4 << 20;
/** A proxy that refuses a larger request may hang up before it has read it, and its reply is then lost. */
const SENT_AT_ONCE = 1 << 15;
/** Seconds. Node's `fetch` gives up after five silent minutes and many proxies after one, so a wait is made of parts. */
const LONGEST_POLL = 50;

export type ClientOptions = ({ url: string; token?: string } | { transport: Transport }) & {
  /** Seconds to wait for a verdict. The default is 10. */
  timeout?: number;
  /** The verdict when none comes. The default is "deny", and a refusal by the gateway always denies. */
  onTimeout?: "deny" | "allow";
};

export class Client {
  readonly #transport: Transport;
  readonly #timeout: number;
  readonly #onTimeout: "deny" | "allow";

  constructor(options: ClientOptions) {
    const { timeout = 10, onTimeout = "deny" } = options;
    if (!["deny", "allow"].includes(onTimeout) || !(Number.isFinite(timeout) && timeout > 0 && timeout < 86_400)) {
      throw new TypeError('`onTimeout` is "deny" or "allow", and `timeout` is a positive number of seconds.');
    }
    this.#transport = "transport" in options ? options.transport : http(options.url, options.token);
    this.#timeout = timeout;
    this.#onTimeout = onTimeout;
  }

  /** The event's decision. It never rejects: a bad event is denied, and a missing verdict follows `onTimeout`. */
  async check(event: Event): Promise<Decision> {
    // A worker that would ignore `args` rejects this word, so it cannot release the call unchanged.
    if (event?.type === "approval" && event.approved === true && event.args) {
      return this.check({ ...event, approved: "changed" });
    }
    if (this.#onTimeout === "allow" || !event || event.deadline) return this.#decide(event);
    // A call that was denied for lack of a verdict must not count later. The margin is for the way back.
    const deadline = Date.now() + 1000 * (this.#timeout - Math.min(1, this.#timeout / 10));
    const decision = await this.#decide({ ...event, deadline: new Date(deadline).toISOString() });
    const isClockBehind = decision.error?.code === "late" && Date.now() < deadline;
    return isClockBehind ? this.#decide(event) : decision;
  }

  async #decide(event: Event): Promise<Decision> {
    const denial = (code: string, message: string) => unjudged(code, message, event?.id, event?.session);
    let body: string;
    try {
      body = JSON.stringify(event ?? null, faithful);
    } catch (error) {
      return denial("invalid_event", `The event has no JSON form: ${causeOf(error)}.`);
    }
    // The gateway hangs up on a larger one, which would look like a timeout.
    if (Buffer.byteLength(body ?? "") > EVENT_BYTES)
      return denial("too_large", "The event is past the limit of 4 MiB.");
    try {
      const decision = decisionIn(await this.#transport("check", body, after(this.#timeout)), denial);
      return decision.error?.code === "timeout" && this.#onTimeout === "allow"
        ? { ...decision, verdict: "allow" }
        : decision;
    } catch (error) {
      if (isRefusal(error, body))
        return denial("unavailable", `stoplog gave no verdict: it was refused (${causeOf(error)}).`);
      return { ...denial("timeout", silence(error)), verdict: this.#onTimeout };
    }
  }

  /** An ask's final decision, or a denial, whatever `onTimeout` is. `timeout` is in seconds. It never rejects. */
  async wait(asked: Decision, options: { timeout?: number; signal?: AbortSignal } = {}): Promise<Decision> {
    if (asked.verdict !== "ask") return asked;
    const { timeout = 300, signal } = options;
    const denial = (code: string, message: string) => unjudged(code, message, asked.event, asked.session);
    let left = timeout;
    try {
      do {
        const part = Math.min(left, LONGEST_POLL);
        const body = JSON.stringify({ decision: { ...asked, obligations: null }, timeout: part });
        const ending = AbortSignal.any([after(part + this.#timeout), ...(signal ? [signal] : [])]);
        const final = decisionIn(await this.#transport("wait", body, ending), denial);
        if (final.error?.code !== "timeout") return final;
        left -= part;
      } while (left > 0);
    } catch (error) {
      return denial("timeout", signal?.aborted ? "The wait for an answer was aborted." : silence(error));
    }
    return denial("timeout", `Nobody answered the ask within ${timeout} s.`);
  }
}

function after(seconds: number): AbortSignal {
  return AbortSignal.timeout(Math.ceil(seconds * 1000));
}

/** Refuses what `JSON.stringify` would drop or disguise, so that no rule is shown less than the tool gets. */
function faithful(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed(); // cut output may end in half a surrogate pair
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`it holds ${value}`);
  const given = this[key]; // `value` has been through `toJSON`, which turns a Buffer into numbers
  if (given instanceof Map || given instanceof Set || given instanceof ArrayBuffer || ArrayBuffer.isView(given)) {
    throw new TypeError(`it holds a value of the class ${given.constructor.name}`);
  }
  return value;
}

function decisionIn(
  reply: Awaited<ReturnType<Transport>>,
  denial: (code: string, message: string) => Decision,
): Decision {
  let answer: Partial<Decision> | null = null;
  try {
    answer = JSON.parse(reply.body);
  } catch {
    // A proxy's page, for one. The status is all that can be said of it.
  }
  if (reply.status === 200 && ["allow", "ask", "deny"].includes(answer?.verdict ?? "")) return answer as Decision;
  const cause = answer?.error?.message ?? `The answer, with status ${reply.status}, is not a decision.`;
  return denial("unavailable", `stoplog gave no verdict. ${cause}`);
}

/** A rejected TLS handshake, a reply that is no HTTP, or a hang-up on a large event: none is an outage. */
function isRefusal(error: unknown, body: string): boolean {
  if (!(error instanceof Error)) return false;
  const { code = "" } = error as NodeJS.ErrnoException;
  const isRejected = /CERT|SIGNATURE|^ERR_(SSL|TLS)_|^HPE_/.test(code) || error.name === "HTTPParserError";
  const isHangUp = ["EPIPE", "ECONNRESET", "UND_ERR_SOCKET"].includes(code);
  return isRejected || (isHangUp && Buffer.byteLength(body) > SENT_AT_ONCE) || isRefusal(error.cause, body);
}

function silence(error: unknown): string {
  return `stoplog gave no verdict: its gateway did not answer (${causeOf(error)}).`;
}

/** `fetch` says only that it failed, and keeps the reason in `cause`. */
function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message || (error as NodeJS.ErrnoException).code || error.name;
}
