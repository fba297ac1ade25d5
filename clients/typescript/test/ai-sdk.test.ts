import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  convertToModelMessages,
  generateText,
  isStepCount,
  isToolUIPart,
  Output,
  readUIMessageStream,
  streamText,
  ToolLoopAgent,
  tool,
  toUIMessageStream,
} from "ai";
import { Denied } from "stoplog";
import { guard } from "stoplog/ai-sdk";
import { z } from "zod";
import { answerOnConsole, heldCall, plainToken } from "./gateway.ts";
import { type Runner, runners, Scene } from "./scene.ts";

/** The tests' policy denies a social security number, and redacts an address. */
const SSN = "SSN 219-45-6781";
const ADDRESS = "pat@example.com";

const RAN = ["tool_call allow", "tool_result allow"];
const GRANTED = ["tool_call ask", "approval allow", "tool_result allow"];

for (const [name, runner] of Object.entries<Runner>(runners)) {
  describe(name, { concurrency: 4 }, () => {
    function scene(title: string, commands: string[], play: (scene: Scene) => Promise<void>) {
      test(title, (t) => play(new Scene(t, runner, commands)));
    }

    scene("an allowed tool runs, and all is reported", ["hello"], async (s) => {
      s.options = { user: "u1" };
      assert.equal((await s.run()).text, "all done");
      assert.deepEqual(s.ran, ["hello"]);
      const types = s.log.map(([event]) => event.type);
      assert.equal(types.join(" "), "request llm_request usage tool_call tool_result llm_request usage response");
      assert(s.log.every(([event, decision]) => event.user === "u1" && decision.verdict === "allow"));
      const [used] = s.events("usage");
      const [asked] = s.events("llm_request");
      assert.deepEqual([used?.input_tokens, used?.cache_read_tokens, used?.output_tokens], [700, 300, 20]);
      assert.deepEqual([asked?.model, asked?.provider, asked?.tools?.[0]?.name], ["small", "scripted", "run"]);
      assert.equal(asked?.call, used?.call);
    });

    scene("a denied tool does not run, and the model sees why", ["forbidden"], async (s) => {
      await s.run();
      assert.deepEqual([s.ran, s.steps], [[], ["tool_call deny"]]);
      assert.match(s.seen, /Try the other way/);
    });

    scene("a granted ask runs once, as rewritten", [`risky ${ADDRESS}`], async (s) => {
      const request = (await s.run()).content.find((part) => part.type === "tool-approval-request");
      assert.match(request?.reason ?? "", /needs approval/);
      assert.deepEqual(s.ran, []);
      assert.equal((await s.respond(true)).text, "all done");
      assert.deepEqual([s.ran, s.steps, s.events("request").length], [["risky [EMAIL]"], GRANTED, 1]);
    });

    scene("a refused ask never runs, and is closed", ["risky"], async (s) => {
      await s.run();
      await s.respond(false);
      assert.deepEqual([s.ran, s.steps], [[], ["tool_call ask", "approval deny"]]);
      assert.match(s.log.find(([event]) => event.type === "approval")?.[1].reason ?? "", /^The call was/);
    });

    scene("a grant does not cover a later call with the same id and arguments", ["risky", "risky"], async (s) => {
      await s.run();
      await s.respond(true);
      assert.deepEqual([s.ran, s.steps], [["risky"], [...GRANTED, "tool_call ask"]]);
      await s.respond(true);
      assert.deepEqual(s.steps, [...GRANTED, ...GRANTED]);
    });

    scene("a grant does not cover other arguments", ["risky one"], async (s) => {
      await s.run();
      s.messages = JSON.parse(JSON.stringify(s.messages).replaceAll("risky one", "risky two"));
      await s.respond(true);
      assert.deepEqual([s.ran, s.steps], [[], ["tool_call ask", "tool_call deny"]]);
    });

    scene("a history that lost its provider options can still be approved", ["risky"], async (s) => {
      await s.run();
      s.messages = JSON.parse(
        JSON.stringify(s.messages, (key, each) => (key === "providerOptions" ? undefined : each)),
      );
      await s.respond(true);
      assert.deepEqual([s.ran, s.steps], [["risky"], ["tool_call ask", ...GRANTED]]);
    });

    for (const approved of [true, false]) {
      scene(`an answer on the console stands when the user approves later: ${approved}`, ["risky"], async (s) => {
        await s.run();
        await answerOnConsole(s.session, approved);
        await s.respond(true);
        assert.deepEqual(s.ran, approved ? ["risky"] : []);
      });

      scene(`with wait, the console answers: ${approved}`, [`risky ${ADDRESS}`], async (s) => {
        s.options = { wait: true };
        const [{ text }] = await Promise.all([s.run(), answerOnConsole(s.session, approved)]);
        assert.deepEqual([text, s.ran], ["all done", approved ? ["risky [EMAIL]"] : []]);
      });
    }

    scene("with a token that cannot grant, an ask waits for the console", ["risky"], async (s) => {
      s.token = plainToken;
      await Promise.all([s.run(), answerOnConsole(s.session, true)]);
      assert.deepEqual(s.ran, ["risky"]);
    });

    scene("a reply with no counts is unpriced", [], async (s) => {
      s.usage = undefined;
      await s.run();
      assert.deepEqual(
        s.events("usage").map((each) => [each.unpriced, each.input_tokens]),
        [[true, undefined]],
      );
    });

    scene("a tier, one-hour cache writes and an advisor's tokens are reported", [], async (s) => {
      const advisor = { type: "advisor_message", model: "large", input_tokens: 7, output_tokens: 3 };
      const more = { speed: "fast", cache_creation: { ephemeral_1h_input_tokens: 40 } };
      s.usage = { ...s.usage, ...more, iterations: [{ type: "message" }, advisor] };
      await s.run();
      const used = s.events("usage").map((each) => [each.model, each.output_tokens, each.cache_write_1h_tokens]);
      assert.deepEqual(used, [
        ["large", 3, undefined],
        ["small", 20, 40],
      ]);
      assert.equal(s.events("usage")[1]?.tier, "fast");
    });

    scene("a signed ask is not the user's to answer", ["grave"], async (s) => {
      s.options = { approvalTimeout: 0.1 };
      assert.deepEqual([(await s.run()).text, s.ran], ["all done", []]);
      assert.match(s.seen, /Nobody answered/);
    });

    scene("a rewrite is applied", [`mail ${ADDRESS}`], async (s) => {
      await s.run();
      assert.deepEqual([s.ran, s.steps], [["mail [EMAIL]"], RAN]);
    });

    scene("a rewrite that the tool's schema refuses denies", [ADDRESS], async (s) => {
      s.settings = { tools: { run: { ...s.tool, inputSchema: z.object({ command: z.email() }) } } };
      await s.run();
      assert.deepEqual(s.ran, []);
      assert.match(s.seen, /cannot apply/);
    });

    scene("a tool that the application runs cannot be rewritten", [ADDRESS], async (s) => {
      s.settings = { tools: { run: tool({ inputSchema: z.object({ command: z.string() }) }) } };
      await s.run();
      assert.match(s.seen, /cannot apply/);
    });

    const outputs: Record<string, (text: string) => unknown> = {
      text: (text) => text,
      object: (text) => ({ rows: [text] }),
      error: (text) => Promise.reject(new Error(text)),
      async *stream(text) {
        yield `so far ${text}`;
        yield text;
      },
    };
    for (const [shape, output] of Object.entries(outputs)) {
      scene(`a result is withheld or redacted: ${shape}`, ["one", "two"], async (s) => {
        s.output = () => output(s.ran.length === 1 ? SSN : ADDRESS);
        await s.run();
        assert.deepEqual(s.steps, ["tool_call allow", "tool_result deny", ...RAN]);
        for (const shown of [s.seen, JSON.stringify(s.messages)]) {
          assert.match(shown, /Withheld\..*\[EMAIL\]/);
          assert.doesNotMatch(shown, /6781|pat@/);
        }
      });
    }

    scene("a user's message is stopped", [], async (s) => {
      s.messages = [{ role: "user", content: SSN }];
      await assert.rejects(s.run(), Denied);
      assert.deepEqual([s.seen, s.log.length], ["", 1]);
    });

    scene("a user's message stays redacted in every step", ["hello"], async (s) => {
      s.messages = [{ role: "user", content: `I am ${ADDRESS}` }];
      await s.run();
      assert.equal(s.seen.match(/I am \[EMAIL\]/g)?.length, 2);
      assert.doesNotMatch(JSON.stringify(s.events("llm_request")), /pat@/);
    });

    scene("a model request is redacted or stopped", [], async (s) => {
      s.settings = { instructions: `Serve ${ADDRESS}` };
      await s.run();
      assert.match(s.seen, /Serve \[EMAIL\].*Go\./);
      s.settings = { instructions: SSN };
      await assert.rejects(s.run(), Denied);
      assert.doesNotMatch(s.seen, /6781/);
    });

    scene("an answer is redacted or withheld", [], async (s) => {
      s.answer = `Ask ${ADDRESS} now`;
      assert.equal((await s.run()).text, "Ask [EMAIL] now");
      s.answer = SSN;
      assert.equal((await s.run()).text, "Withheld.");
      s.answer = JSON.stringify({ found: SSN });
      s.settings = { output: Output.json() };
      await assert.rejects(s.run(), Denied);
    });

    scene("usage counts against a budget", ["1", "2"], async (s) => {
      s.options = { workspace: "poor" };
      await s.run();
      assert.deepEqual(s.ran, ["1"]);
      assert.match(s.seen, /budget of 1500 tokens \(used 2040\)/);
    });

    scene("a granted call is judged again", ["risky"], async (s) => {
      s.options = { workspace: "poor" };
      await s.run();
      await s.client.check({ session: s.session, type: "usage", input_tokens: 1000 });
      await s.respond(true);
      assert.deepEqual([s.ran, s.steps], [[], ["tool_call ask", "approval deny"]]);
      assert.match(s.seen, /budget of 1500 tokens/);
    });

    scene("with no verdict, a tool does not run", ["hello"], async (s) => {
      s.failsAt = "tool_call";
      await s.run();
      assert.deepEqual(s.ran, []);
      assert.match(s.seen, /no verdict.*unplugged/);
    });

    scene("the application's own denial and approval stand", ["mine", "forbidden", "hello"], async (s) => {
      s.settings = { toolApproval: ({ toolCall }) => (/mine/.test(JSON.stringify(toolCall)) ? "denied" : "approved") };
      await s.run();
      assert.deepEqual([s.ran, s.steps], [["hello"], ["tool_call deny", ...RAN]]);
    });

    for (const form of ["needsApproval", "toolApproval"]) {
      scene(`the application's own ask stands: ${form}`, ["hello"], async (s) => {
        s.settings =
          form === "needsApproval"
            ? { tools: { run: { ...s.tool, needsApproval: async () => true } } }
            : { toolApproval: { run: () => "user-approval" } };
        await s.run();
        assert.deepEqual(s.ran, []);
        await s.respond(true);
        assert.deepEqual([s.ran, s.steps], [["hello"], RAN]);
      });
    }

    scene("the model that a step chooses is the one reported", ["hello"], async (s) => {
      s.settings = { prepareStep: async ({ stepNumber }) => (stepNumber ? { model: await s.model("large") } : {}) };
      await s.run();
      assert.deepEqual(
        s.events("llm_request").map((event) => event.model),
        ["small", "large"],
      );
    });
  });
}

for (const name of ["generateText", "streamText"] as const) {
  test(`an abort ends the wait, and closes the ask: ${name}`, async (t) => {
    const s = new Scene(t, runners[name], ["risky"]);
    const stop = new AbortController();
    const settings = { model: await s.model(), tools: { run: s.tool } };
    const guarded = guard(settings, s.client, { session: s.session, wait: true });
    const call = { prompt: "Go.", abortSignal: stop.signal };
    const running =
      name === "streamText"
        ? streamText({ ...guarded, ...call }).consumeStream()
        : generateText({ ...guarded, ...call });
    await heldCall(s.session);
    stop.abort();
    await Promise.allSettled([running]);
    const [, asked] = s.log.find(([event]) => event.type === "tool_call") ?? assert.fail();
    assert.match((await s.client.wait(asked, { timeout: 30 })).reason ?? "", /^The call was/);
    assert.deepEqual(s.ran, []);
  });
}

for (const approved of [true, false]) {
  test(`an ask survives the messages of a chat's user interface: ${approved}`, async (t) => {
    const s = new Scene(t, runners.streamText, ["risky"]);
    const settings = { model: await s.model(), tools: { run: s.tool }, prompt: "Go." };
    const { stream } = streamText(guard(settings, s.client, { session: s.session }));
    const shown = (await Array.fromAsync(readUIMessageStream({ stream: toUIMessageStream({ stream }) }))).at(-1);
    const part = shown?.parts.find(isToolUIPart);
    assert(shown && part?.state === "approval-requested");
    Object.assign(part, { state: "approval-responded", approval: { ...part.approval, approved } });
    s.messages.push(...(await convertToModelMessages([JSON.parse(JSON.stringify(shown))])));
    await s.run();
    assert.deepEqual(s.steps, approved ? GRANTED : ["tool_call ask", "approval deny"]);
    assert.doesNotMatch(s.seen, /stoplog/);
  });
}

test("a call is judged even if toolApproval is replaced afterwards", async (t) => {
  const replacing: Runner = (settings, messages) => generateText({ ...settings, toolApproval: {}, messages });
  const s = new Scene(t, replacing, ["forbidden", "hello"]);
  await s.run();
  assert.deepEqual([s.ran, s.steps], [["hello"], ["tool_call deny", ...RAN]]);
});

test("tools that an agent's prepareCall gives are guarded, once", async (t) => {
  const s = new Scene(t, runners.generateText, ["forbidden", "hello"]);
  const agent = new ToolLoopAgent(
    guard({ model: await s.model(), prepareCall: (call) => ({ ...call, tools: { run: s.tool } }) }, s.client, {
      session: s.session,
    }),
  );
  await agent.generate({ prompt: "Go." });
  assert.deepEqual([s.ran, s.steps, s.events("request").length], [["hello"], ["tool_call deny", ...RAN], 1]);
});

test("liveText streams as it comes, and fails the stream on an objection", async (t) => {
  const s = new Scene(t, runners.streamText, ["hello"]);
  s.options = { liveText: true };
  assert.deepEqual([(await s.run()).text, s.steps], ["all done", RAN]);
  s.answer = SSN;
  const settings = { model: await s.model(), prompt: "Go.", onError() {} };
  let shown = "";
  await assert.rejects(async () => {
    for await (const part of streamText(guard(settings, s.client, { session: s.session, liveText: true })).stream) {
      if (part.type === "text-delta") shown += part.text;
      if (part.type === "error") throw part.error;
    }
  }, /Withheld/);
  assert.equal(shown, SSN);
});

test("the tools keep their types", async (t) => {
  const s = new Scene(t, runners.generateText, ["hello"]);
  const result = await generateText(
    guard(
      {
        model: await s.model(),
        tools: { run: s.tool },
        stopWhen: isStepCount(1),
        messages: [{ role: "user", content: "Go." }],
      },
      s.client,
      { session: s.session },
    ),
  );
  assert.equal(result.staticToolCalls[0]?.input.command, "hello");
  // @ts-expect-error: the schema has no such field
  assert.equal(result.staticToolCalls[0]?.input.other, undefined);
});

test("bad options are refused at once", async (t) => {
  const s = new Scene(t, runners.generateText, []);
  const settings = { model: await s.model() };
  // @ts-expect-error: there is no session
  assert.throws(() => guard(settings, s.client, {}), /needs a `session`/);
  // @ts-expect-error: `user` is misspelt
  assert.throws(() => guard(settings, s.client, { session: "s", usr: "u" }), /Unknown option `usr`/);
});
