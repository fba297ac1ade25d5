/** The texts in the SDK's messages: reading them for an event, and putting a rewrite in their place. */

import type { LanguageModelMiddleware, ModelMessage, UserModelMessage } from "ai";
import { changesOrThrow, type Reporter } from "../reporter.js";

type Prompt = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"]["prompt"];
type Part = Exclude<Prompt[number]["content"], string>[number];
type Output = Extract<Part, { type: "tool-result" }>["output"];
type Replace = (role: string, text: string) => string;

/** Reports the user's messages that no model has answered yet, which are those at the end. */
export async function withJudgedRequests(reporter: Reporter, messages: ModelMessage[]): Promise<ModelMessage[]> {
  const answered = messages.findLastIndex((message) => message.role === "assistant");
  const judged: ModelMessage[] = [];
  for (const [index, message] of messages.entries()) {
    judged.push(index > answered && message.role === "user" ? await judgedRequest(reporter, message) : message);
  }
  return judged;
}

async function judgedRequest(reporter: Reporter, message: UserModelMessage): Promise<UserModelMessage> {
  const { content } = message;
  const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
  const said = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const { text } = changesOrThrow(await reporter.report({ type: "request", text: said }, "text"));
  if (typeof text !== "string") return message;
  return { ...message, content: [{ type: "text", text }, ...parts.filter((part) => part.type !== "text")] };
}

/** A copy of the prompt in which each text, in order, has gone through `replace`. */
export function mapTexts(prompt: Prompt, replace: Replace): Prompt {
  return prompt.map((message) => {
    if (message.role === "system") return { ...message, content: replace("system", message.content) };
    const content = message.content.map((part) => {
      if (part.type === "text") return { ...part, text: replace(message.role, part.text) };
      return part.type === "tool-result" ? { ...part, output: mapOutput(part.output, replace) } : part;
    });
    return { ...message, content } as Prompt[number];
  });
}

function mapOutput(output: Output, replace: Replace): Output {
  switch (output.type) {
    case "text":
    case "error-text":
      return { ...output, value: replace("tool", output.value) };
    case "json":
    case "error-json": {
      const given = JSON.stringify(output.value);
      const value = replace("tool", given); // which may no longer be JSON
      return value === given ? output : { ...output, type: output.type === "json" ? "text" : "error-text", value };
    }
    case "content":
      return {
        ...output,
        value: output.value.map((part) =>
          part.type === "text" ? { ...part, text: replace("tool", part.text) } : part,
        ),
      };
    case "execution-denied":
      return output.reason ? { ...output, reason: replace("tool", output.reason) } : output;
  }
}
