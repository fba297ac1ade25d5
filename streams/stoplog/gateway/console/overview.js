// Today at a glance.

import { api } from "./api.js";
import { el } from "./dom.js";
import { amount, card, chart, cost, counted, dim, empty, heading, link, meter, table, tag } from "./parts.js";
import { count } from "./records.js";

const TODAY = { since: "today" };
const clock = (hour) => `${String(hour).padStart(2, "0")}:00`;
const STOPS = [["Asked", "narrow number", (row) => count(row.asks, "ask")], ["Denied", "narrow number", (row) => count(row.denials, "deny")]];

const tile = (label, value, href, kind = "") => el("a", { class: `tile ${kind}`, href }, dim(label), el("b", {}, value));

function byHour({ hours }) {
  const column = (_, hour) => {
    const { calls = 0, asks = 0, denials = 0 } = hours.find((each) => each.hour === hour) ?? {};
    const parts = [["deny", denials], ["ask", asks], ["plain", Math.max(calls - asks - denials, 0)]];
    return { title: `${clock(hour)} UTC: ${counted(calls, "call")}, ${asks} asked, ${denials} denied`, parts };
  };
  return chart("Tool calls and stops in each hour", Array.from({ length: 24 }, column), [0, 6, 12, 18, 24].map(clock));
}

const by = (name, rows) => card(`By ${name}`, table([
  [name, "wide", (row) => (row.name ? link("decisions", { ...TODAY, [name]: row.name }, row.name) : dim(`No ${name} named`))],
  ["Calls", "narrow number", (row) => amount(row.calls)], ...STOPS, ["Spent", "narrow number", cost],
], rows, (row) => ` ${row.name}`, "figures"));

function stoppers(rules) {
  const stops = (rule) => rule.asks + rule.denials;
  return card("Rules that stop most", rules.length ? table([
    ["Rule", "wide", (rule) => [link("decisions", { ...TODAY, rule: rule.name }, rule.name), meter(stops(rule) / stops(rules[0]), rule.denials > rule.asks ? "deny" : "ask")]],
    ...STOPS,
  ], rules, (rule) => rule.name, "figures") : el("p", { class: "dim" }, "No rule has stopped anything today."));
}

export function overview() {
  return {
    every: 3,
    load: () => api("overview"),
    show(today, { held, behind }) {
      const { total } = today;
      return [
        heading("Today", dim(`${today.day}, UTC`)),
        el("a", { class: `notice ${held ? "ask" : behind ? "quiet" : "allow"}`, href: "#held" },
          held ? [el("b", {}, `${counted(held, "call")} ${held === 1 ? "waits" : "wait"} for approval.`), el("span", {}, "Answer →")]
            : behind ? "Whether a call waits is not known just now." : "No call is waiting for approval."),
        el("div", { class: "tiles" },
          tile("Tool calls", amount(total.calls), "#decisions?since=today"),
          tile("Asked", amount(total.asks), "#decisions?since=today&verdict=ask", total.asks ? "ask" : ""),
          tile("Denied", amount(total.denials), "#decisions?since=today&verdict=deny", total.denials ? "deny" : ""),
          tile(total.unpriced ? "Spent, with some unpriced" : "Spent", amount(total.usd, "usd"), "#spend")),
        today.hours.length ? el("div", { class: "columns", key: "figures" },
          el("section", { class: "card grows" }, el("h2", {}, "By hour", el("span", { class: "legend" }, tag("plain", "allowed"), tag("ask", "asked"), tag("deny", "denied"))), byHour(today)),
          stoppers(today.rules), by("agent", today.agents), by("project", today.projects))
          : empty(behind ? "Today's figures are not known just now. This page keeps trying." : "No agent has acted today."),
      ];
    },
  };
}
