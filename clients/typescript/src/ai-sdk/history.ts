/**
 * What a history says of its tool calls. An ask ends the run, and another process may take it up, so the name that a
 * call has in stoplog travels with it, as provider metadata.
 */

import type { ModelMessage, ProviderMetadata, ToolCallPart } from "ai";

/** `providerMetadata` is on a call that the model has just made, and `providerOptions` on one from a history. */
interface Named {
  providerMetadata?: ProviderMetadata;
  providerOptions?: ProviderMetadata;
}

/** The SDK tells `toolApproval` nothing of the run's abort signal, but does tell the model. */
const signals = new WeakMap<object, AbortSignal>();

export function withName<Call extends Named>(call: Call, signal: AbortSignal | undefined): Call {
  const stoplog = { call: crypto.randomUUID() };
  if (signal) signals.set(stoplog, signal);
  return { ...call, providerMetadata: { ...call.providerMetadata, stoplog } };
}

export function nameOf(call: Named): string | undefined {
  const name = (call.providerMetadata ?? call.providerOptions)?.stoplog?.call;
  return typeof name === "string" ? name : undefined;
}

export function signalOf(call: Named): AbortSignal | undefined {
  return call.providerMetadata?.stoplog && signals.get(call.providerMetadata.stoplog);
}

/** A call that is new is never approved, though it has the id of one that was. */
export function isApproved(call: Named & { toolCallId: string }, messages: ModelMessage[]): boolean {
  return (
    !call.providerMetadata?.stoplog && answered(messages, true).some((each) => each.toolCallId === call.toolCallId)
  );
}

export function refusedCalls(messages: ModelMessage[]): string[] {
  return answered(messages, false).flatMap((call) => nameOf(call) ?? []);
}

/** The calls to which the last message gives a person's answer. */
function answered(messages: ModelMessage[], approved: boolean): ToolCallPart[] {
  const last = messages.at(-1);
  if (last?.role !== "tool") return [];
  const said = messages.flatMap((each) =>
    each.role === "assistant" && typeof each.content !== "string" ? each.content : [],
  );
  const requests = said.filter((part) => part.type === "tool-approval-request").filter((part) => !part.isAutomatic);
  const calls = said.filter((part) => part.type === "tool-call");
  return last.content.flatMap((answer) => {
    if (answer.type !== "tool-approval-response" || answer.approved !== approved) return [];
    const request = requests.findLast((each) => each.approvalId === answer.approvalId);
    return calls.findLast((call) => call.toolCallId === request?.toolCallId) ?? [];
  });
}
