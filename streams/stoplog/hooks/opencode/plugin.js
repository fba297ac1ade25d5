// stoplog's plugin for OpenCode. `stoplog setup` writes this file, and `stoplog setup --remove` deletes it.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";

const HOOK = null;

/** The hook's answer. Anything but its `allow` is a denial. */
function judge(step) {
  return new Promise((resolve) => {
    const [program, ...words] = HOOK.words;
    const limits = { timeout: HOOK.seconds * 1000, killSignal: "SIGKILL", maxBuffer: 64 << 20 };
    const child = execFile(program, words, limits, (error, output) => {
      try {
        if (error) throw error;
        resolve({ ...JSON.parse(output) });
      } catch {
        const cause = error?.killed ? "took too long" : `failed (${error?.signal ?? error?.code ?? "no answer"})`;
        resolve({ reason: `stoplog gave no verdict: its hook ${cause}. Run \`stoplog doctor\`.` });
      }
    });
    child.stdin?.on("error", () => {}); // a hook that ends before it has read is reported above
    child.stdin?.end(JSON.stringify(step));
  });
}

function allowed(answer) {
  if (answer.verdict !== "allow") throw new Error(answer.reason);
  return answer;
}

/** What the model would read of an MCP server's result. */
function textOf({ content, structuredContent }) {
  const texts = content.map((each) => each.text ?? each.resource?.text);
  return [...texts, JSON.stringify(structuredContent)].filter(Boolean).join("\n\n");
}

export const Stoplog = async ({ client, directory }) => {
  const actors = new Map(); // by OpenCode's session
  const running = new Map(); // calls that were allowed, and have no result yet
  const errors = new Map(); // what the model reads in place of a tool's error
  const deniedPrompts = new Map();
  const counted = new Set();
  let counting = Promise.resolve();

  /** A subagent has a session of its own, and acts in the one that started it. */
  async function actorOf(id) {
    if (!actors.has(id)) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      const parent = data.parentID && (await actorOf(data.parentID));
      actors.set(id, parent ? { session: parent.session, subagent: data.agent ?? id } : { session: id });
    }
    return actors.get(id);
  }

  /** Shows the user what the engine has to say. */
  function told(answer) {
    const body = { message: answer.notice, variant: "warning", duration: 30_000 };
    if (answer.notice) client.tui.showToast({ body }).catch(() => {});
    return answer;
  }

  function finished({ sessionID, callID }) {
    const call = running.get(`${sessionID} ${callID}`);
    running.delete(`${sessionID} ${callID}`);
    return call;
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const actor = await actorOf(sessionID);
      if (actor.subagent) return; // its prompt is no user's, and was judged as the arguments of `task`
      const texts = parts.filter((part) => part.type === "text").map((part) => part.text);
      await counting;
      const answer = told(await judge({ step: "prompt", ...actor, text: texts.join("\n") }));
      if (answer.verdict === "allow") return;
      // OpenCode shows an error thrown here as "Unexpected server error". So the reason takes the prompt's place in
      // the conversation, and is thrown when the model is about to be called.
      deniedPrompts.set(message.id, answer);
      const [first] = parts.splice(0);
      if (first) parts.push({ id: first.id, sessionID, messageID: message.id, type: "text", text: answer.reason });
    },

    "chat.params": async ({ message }) => {
      if (deniedPrompts.has(message.id)) allowed(deniedPrompts.get(message.id));
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      // Some models number their calls afresh in each reply, and an old verdict must not cover a new call.
      const call = { ...(await actorOf(sessionID)), id: `${randomUUID().slice(0, 8)}-${callID}`, tool, args };
      await counting;
      const answer = allowed(told(await judge({ step: "call", ...call, cwd: directory })));
      running.set(`${sessionID} ${callID}`, call);
      if (!answer.args) return;
      for (const key of Object.keys(args)) delete args[key]; // OpenCode keeps this very object
      Object.assign(args, answer.args);
    },

    "tool.execute.after": async (input, output) => {
      const { tool, args, sessionID, callID } = input;
      const call = finished(input) ?? { ...(await actorOf(sessionID)), id: callID, tool, args };
      if (!output) return; // a subtask that failed
      const isMcp = Array.isArray(output.content);
      const result = isMcp ? textOf(output) : output.output;
      const failed = Boolean(output.isError || output.metadata?.exit);
      const answer = allowed(told(await judge({ step: "result", ...call, result, failed })));
      if (!("result" in answer)) return;
      const content = [{ type: "text", text: answer.result }];
      Object.assign(output, isMcp ? { content, structuredContent: undefined } : { output: answer.result });
    },

    // A tool that throws skips the hook above, so its error is judged on its way to the model.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts).reverse()) {
        if (part.type !== "tool" || part.state.status !== "error") continue;
        const call = finished(part);
        if (call) {
          const answer = told(await judge({ step: "result", ...call, result: part.state.error, failed: true }));
          const shown = answer.verdict === "allow" ? answer.result : answer.reason;
          if (shown !== undefined) errors.set(part.id, shown);
        }
        if (errors.has(part.id)) part.state = { ...part.state, error: errors.get(part.id), metadata: undefined };
      }
    },

    // OpenCode does not wait for this, so the next step does, for the sake of budgets.
    event: async ({ event }) => {
      const message = event.type === "message.updated" && event.properties.info;
      if (message?.role !== "assistant" || !message.finish || counted.has(message.id)) return;
      counted.add(message.id);
      const count = async () => judge({ step: "usage", ...(await actorOf(message.sessionID)), message });
      counting = counting.then(count).catch(() => counted.delete(message.id));
    },

    dispose: () => counting,
  };
};
