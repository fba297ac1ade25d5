/** What the SDK and its providers say of a model call's usage, as the fields of usage events. */

import type { LanguageModelMiddleware } from "ai";
import type { Event } from "../records.js";

type Reply = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>>;
type Fields = Omit<Extract<Event, { type: "usage" }>, "type" | "session">;

/** The parts of Anthropic's own usage that the SDK's counts leave out. */
interface Raw {
  type?: string;
  model?: string;
  service_tier?: string;
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number };
  iterations?: Raw[];
}

/** The first tier that these name, unless it is the standard one. Anthropic calls its fast tier a speed. */
export function tierIn(...sources: unknown[]): string | undefined {
  const all = sources as (Record<string, unknown> | undefined)[];
  const speed = all.map((each) => each?.speed).find((each) => typeof each === "string");
  const tiers = all.map((each) => each?.serviceTier ?? each?.service_tier);
  const tier = speed === "fast" ? speed : tiers.find((each) => typeof each === "string");
  return tier && !["standard", "standard_only", "default", "auto"].includes(tier) ? tier : undefined;
}

/** The reply's own usage comes last, so that its model stays the session's. `asked` is the request's options. */
export function usagesOf(reply: Pick<Reply, "usage" | "providerMetadata">, call: string, asked: object[]): Fields[] {
  const { inputTokens, outputTokens } = reply.usage;
  const raw = (reply.usage.raw ?? {}) as Raw;
  // The SDK's total includes the cached tokens, and stoplog's counts do not overlap.
  const { total = 0, cacheRead = 0, cacheWrite = 0, noCache = total - cacheRead - cacheWrite } = inputTokens;
  if (!(total || noCache || cacheRead || cacheWrite || outputTokens.total)) return [{ call, unpriced: true }];
  const own = {
    call,
    input_tokens: Math.max(noCache, 0),
    output_tokens: outputTokens.total,
    cache_read_tokens: cacheRead,
    ...writes(cacheWrite, raw),
    tier: tierIn(raw, ...Object.values(reply.providerMetadata ?? {}), ...asked),
  };
  const advice = (step: Raw, index: number): Fields => ({
    call: `${call}:${index}`,
    ...(step.model && { model: step.model }),
    input_tokens: step.input_tokens,
    output_tokens: step.output_tokens,
    cache_read_tokens: step.cache_read_input_tokens,
    ...writes(step.cache_creation_input_tokens ?? 0, step),
    tier: tierIn(step) ?? (raw.service_tier === "batch" ? "batch" : undefined),
  });
  // The SDK has already added compaction's tokens to the reply's.
  return [
    ...(raw.iterations ?? []).flatMap((step, n) => (step.type === "advisor_message" ? advice(step, n) : [])),
    own,
  ];
}

function writes(all: number, raw: Raw): Fields {
  const hour = raw.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  return { cache_write_tokens: Math.max(all, hour), cache_write_1h_tokens: hour || undefined };
}
