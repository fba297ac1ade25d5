/** The application's own say on a call. The SDK consults one `toolApproval` alone, so ours has to consult theirs. */

import { asSchema, type ToolApprovalConfiguration, type ToolApprovalStatus, type ToolSet } from "ai";

export type ToolApproval = ToolApprovalConfiguration<ToolSet, Record<string, unknown>>;
export type Approver = Extract<ToolApproval, (...options: never) => unknown>;
type Asked = Parameters<Approver>[0];

export async function ownApproval(
  own: ToolApproval | undefined,
  asked: Asked,
): Promise<Exclude<ToolApprovalStatus, string | undefined>> {
  const status = (await (typeof own === "function" ? own(asked) : forTool(own ?? {}, asked))) ?? "not-applicable";
  return typeof status === "string" ? { type: status } : status;
}

async function forTool(own: Exclude<ToolApproval, Approver>, asked: Asked): Promise<ToolApprovalStatus> {
  const { messages, runtimeContext } = asked;
  const { toolName, toolCallId, input } = asked.toolCall;
  const status = Object.hasOwn(own, toolName) ? own[toolName] : undefined;
  if (typeof status === "function") {
    return status(input, { toolCallId, messages, runtimeContext, toolContext: await contextOf(asked) });
  }
  if (status) return status;
  const needs = asked.tools?.[toolName]?.needsApproval;
  const isNeeded =
    typeof needs === "function"
      ? await needs(input as never, { toolCallId, messages, context: await contextOf(asked) })
      : needs;
  return isNeeded ? "user-approval" : undefined;
}

async function contextOf({ tools, toolsContext, toolCall: { toolName } }: Asked): Promise<never> {
  const context = (toolsContext as Record<string, unknown>)[toolName];
  const schema = tools?.[toolName]?.contextSchema;
  const checked = schema && (await asSchema(schema).validate?.(context));
  if (checked && !checked.success) throw checked.error;
  return (checked ? checked.value : context) as never;
}
