/** The real SDK and provider, with a scripted model on loopback and one tool. */

import { json } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, type ModelMessage, streamText, ToolLoopAgent, tool } from "ai";
import { Client, type Decision, type Event, http } from "stoplog";
import { type GuardOptions, guard } from "stoplog/ai-sdk";
import { z } from "zod";
import { serve, token, url } from "./gateway.ts";

export type Settings = Omit<Parameters<typeof generateText>[0], "prompt" | "messages">;
type Outcome = Pick<Awaited<ReturnType<typeof generateText>>, "text" | "content" | "responseMessages">;
export type Runner = (settings: Settings, messages: ModelMessage[]) => Promise<Outcome>;

async function drained(result: Pick<ReturnType<typeof streamText>, "stream" | keyof Outcome>): Promise<Outcome> {
  let text = "";
  for await (const part of result.stream) {
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") text += part.text;
  }
  return { text, content: await result.content, responseMessages: await result.responseMessages };
}

const quiet = { onError() {} };

export const runners = {
  generateText: (settings, messages) => generateText({ ...settings, messages }),
  streamText: (settings, messages) => drained(streamText({ ...settings, ...quiet, messages })),
  "ToolLoopAgent.generate": (settings, messages) => new ToolLoopAgent(settings).generate({ messages }),
  "ToolLoopAgent.stream": async (settings, messages) =>
    drained(await new ToolLoopAgent({ ...settings, ...quiet }).stream({ messages })),
} satisfies Record<string, Runner>;

const usage = { prompt_tokens: 1000, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 300 } };

export class Scene {
  readonly session = crypto.randomUUID();
  readonly log: [Event, Decision][] = [];
  readonly ran: string[] = [];
  /** What the model was sent. */
  seen = "";
  messages: ModelMessage[] = [{ role: "user", content: "Go." }];
  answer = "all done";
  output: () => unknown = () => "fine";
  settings: Partial<Settings> = {};
  options: Partial<GuardOptions> = {};
  /** The type of event for which the gateway is out of reach. */
  failsAt?: string;
  token = token;
  usage?: object = usage;

  readonly tool = tool({
    inputSchema: z.object({ command: z.string() }),
    execute: ({ command }) => {
      this.ran.push(command);
      return this.output();
    },
  });

  readonly client = new Client({
    timeout: 60,
    transport: async (route, body, signal) => {
      if (this.failsAt && JSON.parse(body).type === this.failsAt) throw new Error("unplugged");
      const reply = await http(url, this.token)(route, body, signal);
      if (route === "check") this.log.push([JSON.parse(body), JSON.parse(reply.body)]);
      return reply;
    },
  });

  readonly #runner: Runner;
  readonly #modelUrl: Promise<string>;

  /** The model calls the tool with each command in turn, always under one id, and then answers. */
  constructor(test: TestContext, runner: Runner, commands: string[]) {
    this.#runner = runner;
    this.#modelUrl = serve(test, async (request, reply) => {
      const asked = (await json(request)) as { stream?: boolean; messages: unknown };
      this.seen += JSON.stringify(asked.messages);
      const command = commands.shift();
      const call = { index: 0, id: "call_0", function: { name: "run", arguments: JSON.stringify({ command }) } };
      const message = command ? { tool_calls: [call] } : { content: this.answer };
      const finish_reason = command ? "tool_calls" : "stop";
      if (!asked.stream) return reply.end(JSON.stringify({ choices: [{ message, finish_reason }], usage: this.usage }));
      const deltas = command ? [message] : [...this.answer].map((content) => ({ content }));
      for (const delta of deltas) reply.write(`data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`);
      reply.end(
        `data: ${JSON.stringify({ choices: [{ delta: {}, finish_reason }], usage: this.usage })}\n\ndata: [DONE]\n\n`,
      );
    });
  }

  async model(name = "small") {
    return createOpenAICompatible({ name: "scripted", baseURL: await this.#modelUrl })(name);
  }

  /** Each run has a new guard and a history that has been JSON, as in another process. */
  async run(): Promise<Outcome> {
    const settings = {
      model: await this.model(),
      tools: { run: this.tool },
      stopWhen: isStepCount(9),
      ...this.settings,
    };
    const guarded = guard(settings, this.client, { session: this.session, ...this.options });
    const outcome = await this.#runner(guarded as Settings, this.messages);
    this.messages = JSON.parse(JSON.stringify([...this.messages, ...outcome.responseMessages]));
    return outcome;
  }

  /** Answers the newest request for approval, and runs again. */
  respond(approved: boolean): Promise<Outcome> {
    const parts = this.messages.flatMap((each) => (each.role === "assistant" ? [each.content].flat() : []));
    const request = parts.filter((part) => typeof part !== "string" && part.type === "tool-approval-request").at(-1);
    if (!request) throw new Error("Nothing was asked.");
    const { approvalId } = request;
    this.messages.push({ role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] });
    return this.run();
  }

  events<Type extends Event["type"]>(type: Type) {
    return this.log.map(([event]) => event).filter((event) => event.type === type) as Extract<Event, { type: Type }>[];
  }

  /** The distinct decisions on calls, approvals and results. */
  get steps(): string[] {
    const distinct = new Map(this.log.map(([event, { digest, verdict }]) => [digest, `${event.type} ${verdict}`]));
    return [...distinct.values()].filter((step) => /^(tool|approval)/.test(step));
  }
}
