/** A model's middleware, which reports each request, its usage and the text of its reply. */

import type { LanguageModelMiddleware } from "ai";
import { changesOrThrow, Denied, type Reporter } from "../reporter.js";
import { withName } from "./history.js";
import { mapTexts } from "./messages.js";
import { tierIn, usagesOf } from "./usage.js";

type Wrapping = Parameters<NonNullable<LanguageModelMiddleware["wrapStream"]>>[0];
type Params = Wrapping["params"];
type Streamed = Awaited<ReturnType<Wrapping["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;

export function judging(reporter: Reporter, liveText: boolean): LanguageModelMiddleware {
  return {
    async wrapGenerate({ model, params }) {
      const call = new ModelCall(reporter, model, params);
      const reply = await model.doGenerate(await call.request());
      await call.usage(reply);
      const text = await call.replacement(
        reply.content.flatMap((part) => (part.type === "text" ? part.text : [])).join(""),
        reply.content.some(continuesRun),
      );
      const first = reply.content.find((part) => part.type === "text");
      const content = reply.content.flatMap((part): typeof reply.content => {
        if (part.type === "tool-call") return [withName(part, params.abortSignal)];
        if (part.type !== "text" || text === undefined) return [part];
        return part === first ? [{ type: "text", text }] : [];
      });
      return { ...reply, content };
    },

    async wrapStream({ model, params }) {
      const call = new ModelCall(reporter, model, params);
      const reply = await model.doStream(await call.request());
      return { ...reply, stream: reply.stream.pipeThrough(judgedStream(call, liveText, params.abortSignal)) };
    },
  };
}

/**
 * Text is held until it is judged, and a tool call until the reply's usage counts against its budget. All that follows
 * them is held too, to keep the order.
 */
function judgedStream(call: ModelCall, liveText: boolean, signal?: AbortSignal): TransformStream<Streamed, Streamed> {
  const held: Streamed[] = [];
  let said = "";
  let continues = false;
  return new TransformStream({
    async transform(given, stream) {
      const part = given.type === "tool-call" ? withName(given, signal) : given;
      if (part.type === "text-delta") said += part.delta;
      if (part.type === "finish") await call.usage(part);
      continues ||= continuesRun(part);
      if (held.length > 0 || continues || part.type === "finish" || (!liveText && showsText(part))) held.push(part);
      else stream.enqueue(part);
    },

    async flush(stream) {
      const text = await call.replacement(said, continues, liveText);
      if (text !== undefined) {
        const id = crypto.randomUUID();
        stream.enqueue({ type: "text-start", id });
        stream.enqueue({ type: "text-delta", id, delta: text });
        stream.enqueue({ type: "text-end", id });
      }
      for (const part of held) if (text === undefined || !showsText(part)) stream.enqueue(part);
    },
  });
}

function showsText(part: Streamed): boolean {
  return ["text-start", "text-delta", "text-end", "raw"].includes(part.type);
}

function continuesRun(part: { type: string; providerExecuted?: boolean }): boolean {
  return part.type === "tool-call" && !part.providerExecuted;
}

class ModelCall {
  readonly #id = crypto.randomUUID();
  readonly #reporter: Reporter;
  readonly #model: Wrapping["model"];
  readonly #params: Params;

  constructor(reporter: Reporter, model: Wrapping["model"], params: Params) {
    this.#reporter = reporter;
    this.#model = model;
    this.#params = params;
  }

  /** The request as it may be sent. */
  async request(): Promise<Params> {
    const { prompt, tools, maxOutputTokens, reasoning } = this.#params;
    const messages: { role: string; content: string }[] = [];
    mapTexts(prompt, (role, content) => {
      messages.push({ role, content });
      return content;
    });
    const ruling = await this.#reporter.report(
      {
        type: "llm_request",
        call: this.#id,
        model: this.#model.modelId,
        provider: this.#model.provider.split(".")[0], // the SDK adds the API, as in `openai.responses`
        max_tokens: maxOutputTokens,
        reasoning_effort: reasoning === "provider-default" ? undefined : reasoning,
        tier: tierIn(...Object.values(this.#params.providerOptions ?? {})),
        messages,
        tools: tools
          ?.filter((tool) => tool.type === "function")
          .map(({ name, description, inputSchema }) => ({ name, description, parameters: inputSchema })),
      },
      "messages",
    );
    const rewritten = changesOrThrow(ruling).messages as typeof messages | undefined;
    if (!rewritten) return this.#params;
    return { ...this.#params, prompt: mapTexts(prompt, () => rewritten.shift()?.content ?? "") };
  }

  async usage(reply: Parameters<typeof usagesOf>[0]): Promise<void> {
    for (const fields of usagesOf(reply, this.#id, Object.values(this.#params.providerOptions ?? {}))) {
      await this.#reporter.report({ type: "usage", model: this.#model.modelId, ...fields });
    }
  }

  /** What must be shown in place of the text, if anything. It throws where nothing can stand in for it. */
  async replacement(text: string, continues: boolean, isShown = false): Promise<string | undefined> {
    if (!text) return undefined;
    const type = continues ? "llm_response" : "response";
    const ruling = await this.#reporter.report({ type, text }, isShown ? undefined : "text");
    if (ruling.verdict === "allow") return ruling.changes.text as string | undefined;
    if (isShown || this.#params.responseFormat?.type === "json") throw new Denied(ruling.reason);
    return ruling.reason;
  }
}
