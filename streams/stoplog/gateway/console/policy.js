// The rules in force with their records, the candidates, and what each version changed.

import { api } from "./api.js";
import { el } from "./dom.js";
import { amount, block, button, card, choice, difference, dim, empty, filters, heading, link, moment, table, tag, visible, when } from "./parts.js";
import { ANSWERS, STOPS } from "./records.js";
import { askToTry, trialList } from "./trials.js";

const SLOWLY = 5_000; // the records and the candidates cost more to find
const may = ({ roles, workspaces }, ...wanted) => !workspaces && roles.some((role) => wanted.includes(role));

export function policy(query) {
  let diff = {}, records, trials, loadedAt = -Infinity;
  return {
    async load(status) {
      const found = await api("policies", { days: query.days });
      const offset = query.offset ?? found.history.at(-1)?.offset;
      if (offset !== undefined && diff.offset !== offset) diff = { offset, ...(await api("policies/diff", { offset, against: query.against })) };
      if (performance.now() - loadedAt > SLOWLY) {
        [{ counts: records }, { trials }] = await Promise.all([api("decisions/counts", { by: "rule", since: found.hits_since, limit: 1_000 }),
          may(status, "admin", "auditor") ? api("trials") : {}]);
        loadedAt = performance.now();
      }
      return found;
    },
    show({ policy: written, rules, history, hits_since }, status) {
      const { refusal, behind } = status;
      // A rule that has no hits of its own kind does not take over a namesake's record.
      const recorded = (rule) => ({ ...(rule.hits.length > 0 && records.find((each) => each.name === rule.name)), ...rule });
      const hit = ({ mode, verdict, count }) => (mode !== "enforce" || verdict === "allow")
        && [tag(mode === "enforce" ? verdict : "quiet", `${amount(count)} ${verdict.replace("allow", "rewrite")}${{ shadow: " in shadow", waived: " waived" }[mode] ?? ""}`), " "];
      const versions = history.map((entry) => [`${entry.offset}`, `version ${entry.offset}`]);
      const mode = (rule) => (rule.expires && Date.parse(rule.expires) < Date.now() ? "expired" : [rule.mode, rule.expires && dim(` until ${when(rule.expires)}`)]);
      return [
        heading("Policy", written && filters("policy", query, [choice("Record of", "days", query.days ?? "7", [["1", "today"], ["7", "7 days"], ["31", "31 days"]]),
          history.length > 1 && [choice("Compare", "offset", query.offset, [["", "in force"], ...versions]), choice("with", "against", query.against, [["", "previous"], ...versions])]]),
          may(status, "admin") && button("Try a candidate…", askToTry)),
        refusal && el("div", { key: "refusal" }, card("The saved policy was refused, so the one below stays in force", block(visible(refusal)))),
        written ? [
          el("div", { key: "rules" }, card(["Rules in force", dim(`and their record since ${hits_since}`)], table([
            ["Rule", "whole", (rule) => [link("decisions", { rule: rule.name, since: hits_since }, rule.name), " ", el("div", { class: "dim small" }, rule.kind)]],
            ["Mode", "narrow last", mode],
            ...STOPS, ...ANSWERS,
            ["In shadow, waived or rewritten", "rules", (rule) => rule.hits.map(hit)],
          ], rules.map(recorded), (rule) => rule.name))),
          trials && el("div", { key: "trials" }, trialList(trials)),
          history.length > 0 && el("div", { key: "history" }, card("History", table([
            ["Version", "narrow", (entry) => [link("policy", { days: query.days, offset: entry.offset }, `version ${entry.offset}`), " ", entry === history.at(-1) && tag("allow", "in force")]],
            ["Change", "wide", (entry) => [visible(entry.summary), el("div", { class: "dim" }, visible([entry.commit?.slice(0, 12), entry.message].filter(Boolean).join(" ")))]],
            ["By", "who", (entry) => visible(entry.by ?? "")],
            ["Time", "narrow dim last", (entry) => moment(entry.time)],
          ], history.toReversed(), (entry) => `${entry.offset}`))),
          diff.lines && el("div", { key: "diff", class: "diff" }, card(`What version ${diff.offset} changed${query.against ? ` from version ${query.against}` : ""}`,
            difference(diff.lines))),
          el("details", { key: "written", class: "card" }, el("summary", {}, "The policy in force, as applied"), block(visible(JSON.stringify(written, null, 2)))),
        ] : empty(behind ? "The policy is not known just now." : "No policy has been applied."),
      ];
    },
  };
}
