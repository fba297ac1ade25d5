// Each budget with those to whom it applies, and spend over time.

import { api } from "./api.js";
import { el } from "./dom.js";
import { askToTopUp } from "./overrides.js";
import { amount, button, card, counted, dim, empty, field, filters, heading, link, prose, table, tag, visible } from "./parts.js";

const PAGE = 12;
const DAY = 86_400_000;

const inUnit = (value, unit) => (unit === "usd" ? amount(value, unit) : `${amount(value)} tokens`);
const cost = (row) => `${amount(row.usd, "usd")}${row.unpriced ? " + unpriced" : ""}`;
const bar = (share, kind) => el("div", { class: `meter ${kind}` }, el("div", { style: `width: ${Math.min(100 * share, 100)}%` }));

function budget(each, isAdmin) {
  const { rule, mode, scope, window, per, unit, limit, thresholds, period, total, spenders } = each;
  const who = (row) => (window === "session"
    ? [link("session", { session: row.who }, row.who), row.subagent && el("div", {}, visible(row.subagent))]
    : visible([row.workspace, row.who].filter(Boolean).join(" / ") || "(unnamed)"));
  const top = (row) => row.limit ?? Math.max(...thresholds);
  const state = (row) => (row.is_exempt ? tag("quiet", "exempt")
    : tag(mode === "shadow" && row.verdict !== "allow" ? "quiet" : row.verdict, { allow: "within", ask: "asks", deny: "denied" }[row.verdict]));
  const notes = [
    limit && `${inUnit(limit, unit)} ${window === "session" ? "" : `a ${window} `}for each ${per.replace("principal", "person")}`,
    thresholds.length > 0 && `asks at ${thresholds.map((value) => amount(value, unit)).join(", ")}${limit ? "" : ` in a ${per}`}`,
    period, mode === "shadow" && "in shadow", scope === "explicit" && "where attached", each.is_conditional && "where its condition held",
  ];
  return el("div", { key: rule }, card([visible(rule), dim(` · ${notes.filter(Boolean).join(" · ")}`)],
    spenders.length ? table([
      ["Spender", "who", who],
      ["Used", "wide", (row) => [bar(row.spent / top(row), row.verdict), row.reason && !row.is_exempt && el("div", { class: "dim reason" }, prose(row.reason))]],
      ["Spent", "narrow number", (row) => [amount(row.spent, unit), row.limit && dim(` of ${amount(row.limit, unit)}`), row.top_up > 0 && el("div", { class: "dim" }, `${amount(row.top_up, unit)} topped up`)]],
      ["State", "narrow", state],
      ...(isAdmin && limit ? [["Top up", "narrow", (row) => button("Top up…", () => askToTopUp([rule], row.scope))]] : []),
    ], spenders, (row) => JSON.stringify([row.workspace, row.who, row.subagent, row.scope])) : el("p", { class: "dim" }, "It has applied to nobody in this period."),
    total > spenders.length && el("p", { class: "dim" }, `${spenders.length} of ${counted(total, "spender")}.`)));
}

function chart({ days, first }) {
  const byDay = new Map(days.map((row) => [row.day, row]));
  const tallest = Math.max(...days.map((row) => row.usd), 0.01);
  const all = Array.from({ length: 31 }, (_, index) => new Date(Date.parse(first) + index * DAY).toISOString().slice(0, 10));
  const column = (day) => el("div", { key: day, title: `${day}: ${cost(byDay.get(day) ?? { usd: 0 })}` },
    el("div", { style: `height: ${(100 * (byDay.get(day)?.usd ?? 0)) / tallest}%` }));
  return [
    el("div", { class: "chart", role: "img", "aria-label": `Spend by day, at most ${amount(tallest, "usd")}` }, all.map(column)),
    el("div", { class: "axis dim" }, el("span", {}, all[0]), el("span", {}, `highest ${amount(tallest, "usd")}`), el("span", {}, all.at(-1))),
    el("details", {}, el("summary", {}, "By day"), totals("Day", days, (row) => row.day, (row) => row.day)),
  ];
}

const totals = (title, rows, show, keyOf) => table([
  [title, "wide", show], ["Tokens", "narrow number dim", (row) => amount(row.tokens)], ["Cost", "narrow number", cost],
], rows, keyOf);

export function spend(query) {
  const skip = Number(query.skip ?? 0), limit = Number(query.limit ?? PAGE);
  return {
    load: () => api("spend", query),
    show(found, { roles, behind }) {
      const by = (name) => card(`By ${name}`, totals(name, found[`${name}s`],
        (row) => (row.name ? link("spend", { ...query, skip: "", [name]: row.name }, row.name) : dim("(unnamed)")), (row) => ` ${row.name}`));
      const hasMore = found.budgets.some((each) => each.total > skip + limit) || [found.users, found.agents, found.workspaces].some((rows) => rows.length === limit);
      const sum = { usd: found.days.reduce((all, row) => all + row.usd, 0), unpriced: found.days.some((row) => row.unpriced) };
      return [
        heading("Spend"),
        filters("spend", query, ["user", "agent", "workspace"].map((name) => field(name, name, query[name])), field("As of", "at", query.at, { placeholder: "2026-03-01" })),
        el("div", { key: "chart" }, card([cost(sum), dim(" in 31 days, UTC")], chart(found))),
        found.budgets.length ? found.budgets.map((each) => budget(each, roles.includes("admin"))) : empty(behind ? "The budgets are not known just now." : "The policy has no budget."),
        found.days.length > 0 && el("div", { class: "columns", key: "by" }, ["user", "agent", "workspace"].map(by)),
        hasMore && el("p", { key: "more" }, limit < 1000 ? link("spend", { ...query, limit: 1000 }, "Show every spender") : link("spend", { ...query, skip: skip + limit }, "The next thousand")),
      ];
    },
  };
}
