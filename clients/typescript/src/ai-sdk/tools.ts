/** A call is judged in `toolApproval`, which can deny and ask. `execute` applies a rewrite, and judges the result. */

import { isDeepStrictEqual } from "node:util";
import { asSchema, type ModelMessage, type ToolSet } from "ai";
import { type Call, cannotApply, changesOrThrow, Denied, type Reporter, type Ruling } from "../reporter.js";
import { isApproved, nameOf, signalOf } from "./history.js";
import { type Approver, ownApproval, type ToolApproval } from "./own-approval.js";

type Tool = ToolSet[string];

interface Allowed {
  call: Call;
  input: unknown;
  ruling: Ruling;
}

export function guardTools(
  reporter: Reporter,
  tools: ToolSet | undefined,
  own: ToolApproval | undefined,
): { tools: ToolSet | undefined; toolApproval: Approver } {
  // The SDK gives both hooks one array of messages for each step, so runs that share an agent stay apart.
  const allowed = new WeakMap<ModelMessage[], Allowed[]>();

  const toolApproval: Approver = async (asked) => {
    const { toolCall, messages } = asked;
    const { toolCallId, toolName, input } = toolCall;
    const theirs = await ownApproval(own, asked);
    if (theirs.type === "denied" || toolCall.providerExecuted) return theirs;
    const call = callOf(nameOf(toolCall), toolCallId, toolName, input, tools?.[toolName]);
    let ruling = await reporter.call(call, true, signalOf(toolCall));
    if (ruling.verdict === "ask" && ruling.decision) {
      if (!isApproved(toolCall, messages)) {
        const reasons = [ruling.reason, theirs.type === "user-approval" && theirs.reason];
        return { type: "user-approval", reason: reasons.filter(Boolean).join(" ") };
      }
      ruling = await reporter.grant(call, ruling.decision);
    }
    if (ruling.verdict !== "allow") return { type: "denied", reason: ruling.reason };
    allowed.set(messages, [...(allowed.get(messages) ?? []), { call, input, ruling }]);
    return theirs;
  };

  /** Each verdict lets one execution through. */
  function take(messages: ModelMessage[], id: string, tool: string, input: unknown): Allowed | undefined {
    const all = allowed.get(messages) ?? [];
    const index = all.findIndex((each) => each.call.id === id && each.call.tool === tool && each.input === input);
    return index < 0 ? undefined : all.splice(index, 1)[0];
  }

  function guarded(name: string, tool: Tool): Tool {
    const execute = tool.execute?.bind(tool);
    if (!execute) return tool;
    const judged: typeof execute = async (input: unknown, options: Parameters<typeof execute>[1]) => {
      const earlier = take(options.messages, options.toolCallId, name, input);
      // Code can call a tool with no `toolApproval` before it. Such a call cannot ask, and so waits.
      const call = earlier?.call ?? callOf(undefined, options.toolCallId, name, input, tool);
      const { args } = changesOrThrow(earlier?.ruling ?? (await reporter.call(call, false, options.abortSignal)));
      if (args && !(await accepts(tool, args))) throw new Denied(cannotApply("args"));
      return resultOf(reporter, call, () => execute((args ?? input) as never, options as never));
    };
    return { ...tool, execute: judged } as Tool;
  }

  const entries = Object.entries(tools ?? {}).map(([name, tool]) => [name, guarded(name, tool)]);
  return { tools: tools && Object.fromEntries(entries), toolApproval };
}

function callOf(name: string | undefined, id: string, toolName: string, input: unknown, tool: Tool | undefined): Call {
  const isRecord = typeof input === "object" && input !== null && !Array.isArray(input);
  return {
    name: name ?? crypto.randomUUID(),
    id,
    tool: toolName,
    args: isRecord ? (input as Call["args"]) : { input },
    canRewrite: isRecord && tool?.execute !== undefined,
  };
}

/** The rewrite is of a validated input, so a schema that would change it further would convert it twice. */
async function accepts(tool: Tool, args: unknown): Promise<boolean> {
  const checked = await asSchema(tool.inputSchema as never).validate?.(args);
  return !checked || (checked.success && isDeepStrictEqual(checked.value, args));
}

/** What is thrown here reaches the model as the tool's error. */
async function resultOf(reporter: Reporter, call: Call, run: () => unknown): Promise<unknown> {
  let output: unknown;
  try {
    output = await lastOf(await run());
  } catch (error) {
    const shown = error instanceof Error ? String(error) : asJson(error);
    const changes = changesOrThrow(await reporter.result(call, shown, true));
    if (!("result" in changes)) throw error;
    throw new Denied(typeof changes.result === "string" ? changes.result : JSON.stringify(changes.result));
  }
  const changes = changesOrThrow(await reporter.result(call, asJson(output)));
  return "result" in changes ? changes.result : output;
}

/** A tool's preliminary outputs are dropped, since they would show what its result may have to hide. */
async function lastOf(output: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}

/** As the SDK shows it to the model. A tool with `toModelOutput` may also return big integers. */
function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, (_key, each) => (typeof each === "bigint" ? String(each) : each)) ?? "null");
}
