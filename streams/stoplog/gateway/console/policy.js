// The rules in force with their hits, and what each version changed.

import { api } from "./api.js";
import { el } from "./dom.js";
import { amount, block, card, choice, dim, empty, filters, heading, link, moment, table, tag, visible, when } from "./parts.js";

const LINES = { "+": "allow", "-": "deny", "@": "dim" };

export function policy(query) {
  let diff = {};
  return {
    async load() {
      const found = await api("policies", { days: query.days });
      const offset = query.offset ?? found.history.at(-1)?.offset;
      if (offset !== undefined && diff.offset !== offset) diff = { offset, ...(await api("policies/diff", { offset, against: query.against })) };
      return found;
    },
    show({ policy: written, rules, history, hits_since }, { refusal, behind }) {
      const hit = ({ mode, verdict, count }) =>
        [tag(mode === "enforce" ? verdict : "quiet", `${amount(count)} ${verdict.replace("allow", "rewrite")}${{ shadow: " in shadow", waived: " waived" }[mode] ?? ""}`), " "];
      const versions = history.map((entry) => [`${entry.offset}`, `version ${entry.offset}`]);
      const mode = (rule) => (rule.expires && Date.parse(rule.expires) < Date.now() ? "expired" : [rule.mode, rule.expires && dim(` until ${when(rule.expires)}`)]);
      return [
        heading("Policy", written && filters("policy", query, [choice("Hits of", "days", query.days ?? "7", [["1", "today"], ["7", "7 days"], ["31", "31 days"]]),
          history.length > 1 && [choice("Compare", "offset", query.offset, [["", "in force"], ...versions]), choice("with", "against", query.against, [["", "previous"], ...versions])]])),
        refusal && el("div", { key: "refusal" }, card("The saved policy was refused, so the one below stays in force", block(visible(refusal)))),
        written ? [
          el("div", { key: "rules" }, card("Rules in force", table([
            ["Rule", "who", (rule) => link("decisions", { rule: rule.name, since: hits_since }, rule.name)],
            ["Kind", "kind dim", (rule) => rule.kind],
            ["Mode", "narrow last", mode],
            [`Hits since ${hits_since}`, "wide", (rule) => rule.hits.map(hit)],
          ], rules, (rule) => rule.name))),
          history.length > 0 && el("div", { key: "history" }, card("History", table([
            ["Version", "narrow", (entry) => [link("policy", { days: query.days, offset: entry.offset }, `version ${entry.offset}`), " ", entry === history.at(-1) && tag("allow", "in force")]],
            ["Change", "wide", (entry) => [visible(entry.summary), el("div", { class: "dim" }, visible([entry.commit?.slice(0, 12), entry.message].filter(Boolean).join(" ")))]],
            ["By", "who", (entry) => visible(entry.by ?? "")],
            ["Time", "narrow dim last", (entry) => moment(entry.time)],
          ], history.toReversed(), (entry) => `${entry.offset}`))),
          diff.lines && el("div", { key: "diff", class: "diff" }, card(`What version ${diff.offset} changed${query.against ? ` from version ${query.against}` : ""}`,
            block(diff.lines.length ? diff.lines.map((line) => el("div", { class: LINES[line[0]] }, visible(line))) : "Nothing."))),
          el("details", { key: "written", class: "card" }, el("summary", {}, "The policy in force, as applied"), block(visible(JSON.stringify(written, null, 2)))),
        ] : empty(behind ? "The policy is not known just now." : "No policy has been applied."),
      ];
    },
  };
}
