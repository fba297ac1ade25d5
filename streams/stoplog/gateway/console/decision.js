// One decision, at an address made of its session and event. It is read from the log, so it needs no index.

import { api } from "./api.js";
import { el } from "./dom.js";
import { alwaysWhere, askToAllow, askToExempt, askToHalt } from "./overrides.js";
import { address, ask, block, button, card, counted, dim, facts as listed, heading, link, moment, oneLine, prose, table, tag, values, visible, when } from "./parts.js";
import { pointCard, pointOf } from "./points.js";

const KINDS = { objected: "deny", passed: "allow" };

export function decision(query, redraw) {
  const which = { session: query.session, event: query.event ?? " ", offset: query.offset };
  let around = 5, wider, trouble;
  const widen = async () => {
    const more = Math.min(around * 5, 10_000);
    await api("explain", { ...which, around: more }).then((found) => ([wider, around, trouble] = [found, more]), (error) => (trouble = error.message));
    redraw();
  };
  return {
    still: true,
    async load(status) {
      const found = await api("explain", { ...which, around });
      return { ...found, point: await pointOf(found.whole.event, status) };
    },
    show(loaded, { roles }) {
      const { whole: { event, decision: made, matched }, steps, later, rules, state, facts, reads, point, grantable = {}, project_path } = { ...loaded, ...wider };
      const { id, session, time, type, args, ...rest } = event;
      const { agent, workspace, user } = state.subject;
      const off = !roles.includes("admin");
      const objected = [...new Set((made.hits ?? []).filter((hit) => hit.verdict !== "allow" && !hit.waived).map((hit) => hit.rule))];
      const applicable = rules.filter((rule) => rule.result !== "not applicable");
      const others = Object.fromEntries(Object.entries(rest).filter(([name]) => name !== "tool" && name !== "deadline" && !(name in state.subject)));
      return [
        heading([tag(made.verdict), " ", visible(event.tool ?? type)],
          made.verdict === "ask" && el("a", { class: "button primary", href: address("held", { session, ask: made.resolves ?? id }) }, "Answer it"),
          !off && Object.keys(grantable).length > 0 && button(`${alwaysWhere(project_path)}…`, () => askToAllow(session, id)),
          button("Copy as a policy test…", () => copyAsTest(which)),
          !off && objected.map((rule) => button(`Exempt ${visible(rule)}…`, () => askToExempt([rule], user || agent ? { user, agent, workspace } : { session }))),
          !off && button(agent ? "Halt this agent…" : "Halt this session…", () => askToHalt(agent ? { agent, workspace } : { session }))),
        listed([["time", when(made.time ?? time)], ...Object.entries(state.subject), ["session", link("session", { session }, session)], ["event", id]]),
        made.reason && el("p", { class: `verdict ${made.verdict}` }, prose(made.reason)),
        made.overrides?.applied && el("p", {}, "Changed by ", link("overrides", { all: true }, made.overrides.applied.join(", ")), "."),
        card("The event", args && values(args, matched),
          args && Object.keys(others).length > 0 && el("h3", {}, "Beside its arguments"), values(others, matched)),
        point && pointCard(point),
        made.obligations && card(made.changed ? "As an approver changed it" : "As rewritten", values(made.obligations.args ?? made.obligations)),
        card("Each rule's part", applicable.length ? ruleTable(applicable, made) : dim("No rule applied to it."),
          rules.length > applicable.length && el("details", {}, el("summary", {}, `${rules.length - applicable.length} not applicable`),
            ruleTable(rules.filter((rule) => !applicable.includes(rule)), made))),
        (facts || reads.length > 0) && card("What the rules read", values({ ...facts, ...Object.fromEntries(reads.map((read) => [`${read.memory}(${read.key ?? ""})`, read.value])) })),
        card("Around it", stepTable([...steps, ...later], steps.at(-1), session),
          (steps.length > around || later.length >= around) && around < 10_000 && el("p", { class: "actions" }, button("Show more steps", widen), dim(trouble))),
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
    : el("a", { class: "action", href: address("decision", { session, event: step.event, offset: step.offset }) }, oneLine(step.action)))],
  ["Time", "narrow dim last", (step) => moment(step.time)],
], steps, (step) => `${step.offset}`);

async function copyAsTest(which) {
  const { text, earlier, has_stand_ins, why_not } = await api("explain/test", which).catch((error) => ({ why_not: error.message }));
  if (!text) return ask("No test can be made of this", el("p", {}, prose(why_not)), "OK", "primary", () => null);
  const how = [
    "This test has been run, and gives this verdict under the policy that decided the event.",
    earlier > 0 && `It starts with the ${counted(earlier, "earlier step")} that the verdict needs.`,
    has_stand_ins && "Made-up values stand in for the masked ones.",
    "Save it in a file, and run `stoplog policy test FILE --policy POLICY`.",
  ];
  ask("A policy test", [block(text), el("p", { class: "dim" }, prose(how.filter(Boolean).join(" ")))], "Copy", "primary", async () => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      throw new Error("This browser would not copy it. Select the text, and copy that.");
    }
    return "Copied.";
  });
}
