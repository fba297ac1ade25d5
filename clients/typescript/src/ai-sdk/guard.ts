/** The Vercel AI SDK: the settings of `generateText`, `streamText` or `ToolLoopAgent`, with stoplog in them. */

import { gateway, type LanguageModel, type PrepareStepFunction, type ToolSet, wrapLanguageModel } from "ai";
import type { Client } from "../client.js";
import { type Options, Reporter } from "../reporter.js";
import { refusedCalls } from "./history.js";
import { withJudgedRequests } from "./messages.js";
import { judging } from "./model.js";
import type { ToolApproval } from "./own-approval.js";
import { guardTools } from "./tools.js";

export interface GuardOptions extends Options {
  /** Streams a model's text as it comes. It is judged at the end, when an objection can only fail the stream. */
  liveText?: boolean;
}

interface Settings {
  tools?: ToolSet;
  toolApproval?: ToolApproval;
  prepareStep?: PrepareStepFunction<ToolSet>;
  prepareCall?: (settings: Settings) => Settings | undefined | PromiseLike<Settings | undefined>;
}

/** Give it all the settings: it wraps `tools`, `toolApproval`, `prepareStep` and `prepareCall`, which keep working. */
export function guard<Given extends { model: LanguageModel }>(
  settings: Given,
  client: Client,
  options: GuardOptions,
): Given {
  const { liveText = false, ...rest } = options ?? {};
  return { ...settings, ...guarded(settings as Settings, new Reporter(client, rest), liveText) };
}

function guarded(settings: Settings, reporter: Reporter, liveText: boolean): Settings {
  const { tools, toolApproval, prepareStep, prepareCall } = settings;
  return {
    ...guardTools(reporter, tools, toolApproval),

    // The model is wrapped here, and not once, because a step may choose another.
    async prepareStep(step) {
      if (step.stepNumber === 0) for (const name of refusedCalls(step.initialMessages)) await reporter.refuse(name);
      const messages = await withJudgedRequests(reporter, step.messages);
      const own = await prepareStep?.({ ...step, messages });
      const chosen = own?.model ?? step.model;
      const model =
        typeof chosen === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(chosen) : chosen;
      const middleware = judging(reporter, liveText);
      return { ...own, messages: own?.messages ?? messages, model: wrapLanguageModel({ model, middleware }) };
    },

    // An agent's `prepareCall` may replace any setting, so it is given the plain ones and its answer is guarded.
    ...(prepareCall && {
      async prepareCall(call) {
        const plain = { ...call, tools, toolApproval, prepareStep };
        const prepared = (await prepareCall(plain)) ?? plain;
        return { ...prepared, ...guarded(prepared, reporter, liveText) };
      },
    }),
  };
}
