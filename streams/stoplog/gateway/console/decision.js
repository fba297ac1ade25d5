// One decision, at an address made of its session and event. It is read from the log, so it needs no index.

import { api } from "./api.js";
import { el } from "./dom.js";
import { askToExempt, askToHalt } from "./overrides.js";
import { address, ask, block, button, card, dim, heading, link, oneLine, prose, table, tag, values, visible, when } from "./parts.js";
import { pointCard, pointOf } from "./points.js";

const KINDS = { objected: "deny", passed: "allow" };

export function decision(query) {
  return {
    still: true,
    async load(status) {
      const found = await api("explain", { session: query.session, event: query.event ?? " ", around: 5 });
      return { ...found, point: await pointOf(found.whole.event, status) };
    },
    show({ whole: { event, decision: made, matched }, steps, later, rules, state, facts, reads, point }, { roles }) {
      const { id, session, time, type, args, ...rest } = event;
      const { agent, workspace, user } = state.subject;
      const off = !roles.includes("admin");
      const objected = [...new Set((made.hits ?? []).filter((hit) => hit.verdict !== "allow" && !hit.waived).map((hit) => hit.rule))];
      const applicable = rules.filter((rule) => rule.result !== "not applicable");
      const others = Object.fromEntries(Object.entries(rest).filter(([name]) => name !== "tool" && !(name in state.subject)));
      return [
        heading([tag(made.verdict), " ", visible(event.tool ?? type)]),
        el("p", { class: "dim" }, `${when(made.time ?? time)} UTC · `, visible(Object.entries(state.subject).map((entry) => `${entry.join(" ")} · `).join("")),
          "session ", link("session", { session }, session), ` · event ${visible(id)}`),
        made.reason && el("p", { class: `verdict ${made.verdict}` }, prose(made.reason)),
        made.overrides?.applied && el("p", {}, "Changed by ", link("overrides", { all: true }, made.overrides.applied.join(", ")), "."),
        el("div", { class: "actions" },
          button(agent ? "Halt this agent…" : "Halt this session…", () => askToHalt(agent ? { agent, workspace } : { session }), { off }),
          objected.map((rule) => button(`Exempt ${visible(rule)}…`, () => askToExempt([rule], user || agent ? { user, agent, workspace } : { session }), { off })),
          button("Copy as a policy test…", () => copyAsTest(event, state.subject, made.verdict)),
          made.verdict === "ask" && link("held", { session, ask: id }, "Answer it"),
          off && dim("Only an admin can halt or exempt.")),
        card("The event", args && values(args, matched), values(others, matched)),
        point && pointCard(point),
        made.obligations && card("As rewritten", values(made.obligations.args ?? made.obligations)),
        card("Each rule's part", applicable.length ? ruleTable(applicable, made) : dim("No rule applied to it."),
          rules.length > applicable.length && el("details", {}, el("summary", {}, `${rules.length - applicable.length} not applicable`),
            ruleTable(rules.filter((rule) => !applicable.includes(rule)), made))),
        (facts || reads.length > 0) && card("What the rules read", values({ ...facts, ...Object.fromEntries(reads.map((read) => [`${read.memory}(${read.key ?? ""})`, read.value])) })),
        card("Around it", stepTable([...steps, ...later], steps.at(-1), session)),
      ];
    },
  };
}

function ruleTable(rules, { hits = [] }) {
  const kind = (rule) => (rule.mode === "shadow" ? "quiet" : hits.find((hit) => hit.rule === rule.rule && !hit.waived)?.verdict ?? KINDS[rule.result] ?? "quiet");
  return table([
    ["Result", "narrow", (rule) => tag(kind(rule), rule.result)],
    ["Rule", "who", (rule) => [link("decisions", { rule: rule.rule }, rule.rule), rule.mode === "shadow" && el("div", { class: "dim" }, "in shadow")]],
    ["Why", "wide", (rule) => prose(rule.why)],
  ], rules.toSorted((one, other) => (other.result === "objected") - (one.result === "objected")), (rule) => rule.rule);
}

const stepTable = (steps, itself, session) => table([
  ["Verdict", "narrow", (step) => tag(step.verdict)],
  ["Action", "wide", (step) => (step === itself ? el("b", { class: "action", "aria-current": "true" }, oneLine(step.action))
    : el("a", { class: "action", href: address("decision", { session, event: step.event }) }, oneLine(step.action)))],
  ["Time (UTC)", "narrow dim", (step) => when(step.time)],
], steps, (step) => `${step.offset}`);

function copyAsTest({ id, session, time, ...event }, subject, verdict) {
  const text = `- name: ${JSON.stringify(`${event.tool ?? event.type} gets ${verdict}`)}\n  steps:\n    - ${JSON.stringify({ ...subject, ...event, expect: verdict })}\n`;
  const how = "Save it in a file, and run `stoplog policy test FILE --policy POLICY`. Secrets are masked. If the verdict rests on earlier events, add those as steps before it.";
  ask("A policy test", [block(visible(text)), el("p", { class: "dim" }, prose(how))], "Copy", "primary", async () => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      throw new Error("This browser would not copy it. Select the text, and copy that.");
    }
    return "Copied.";
  });
}
