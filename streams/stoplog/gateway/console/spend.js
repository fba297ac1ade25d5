// Each budget with what it would say to each spender's next call, and spend over time.

import { api } from "./api.js";
import { el } from "./dom.js";
import { askToTopUp } from "./overrides.js";
import { amount, button, card, chart, cost, dim, empty, filters, heading, link, meter, prose, table, tag, visible } from "./parts.js";

const PAGE = 12;
const DAY = 86_400_000;
const STATES = {
  denied: ["deny", "denied"], shadow: ["quiet", "over, in shadow"], threshold: ["ask", "past a threshold"], exempt: ["quiet", "exempt"], within: ["allow", "within"],
};

const inUnit = (value, unit) => (unit === "usd" ? amount(value, unit) : `${amount(value)} tokens`);

// Those who share an account can differ, by a top-up, an exemption or their model. Then each is named.
function states({ states: counts, spenders }, unit) {
  const present = Object.keys(STATES).filter((state) => counts[state]);
  const reason = spenders[0].reason && el("div", { class: "dim reason" }, prose(spenders[0].reason));
  if (present.length === 1) return reason;
  const differs = (field) => new Set(spenders.map((each) => each[field])).size > 1;
  const nameOf = (each) => ([each.user ?? each.api_key, (!each.user || differs("agent")) && each.agent, differs("model") && each.model, each.session].filter(Boolean).join(" · ") || "others")
    + (each.top_up > 0 ? ` (${inUnit(each.top_up, unit)} topped up)` : "");
  return present.map((state) => {
    const named = spenders.filter((each) => each.state === state);
    const more = counts[state] > named.length ? [`${counts[state] - named.length} ${named.length ? "more" : "in all"}`] : [];
    return el("div", { class: "small sharers" }, tag(...STATES[state]), " ", visible([...new Set(named.map(nameOf)), ...more].join(", ")));
  });
}

function budget(each, isAdmin) {
  const { rule, mode, scope, window, per, unit, limit, thresholds, period, accounts } = each;
  const who = (row) => (window === "session"
    ? [link("session", { session: row.who }, row.who), row.subagent && el("div", {}, visible(row.subagent))]
    : visible([row.workspace, row.who].filter(Boolean).join(" / ") || "(unnamed)"));
  const stateOf = (row) => (row.states.denied && Object.keys(row.states).length > 1 ? ["deny", "some denied"] : STATES[row.spenders[0].state]);
  const notes = [
    limit && `${inUnit(limit, unit)} ${window === "session" ? "" : `a ${window} `}for each ${per.replace("principal", "person")}`,
    thresholds.length > 0 && `asks at ${thresholds.map((value) => amount(value, unit)).join(", ")}${limit ? "" : ` in a ${per}`}`,
    period && `${period}, ${each.timezone}`, mode === "shadow" && "in shadow", scope === "explicit" && "where attached", each.is_conditional && "where its condition holds",
  ];
  return el("div", { key: rule }, card([visible(rule), dim(notes.filter(Boolean).join(" · "))],
    accounts.length ? table([
      ["Spender", "who", who],
      ["Used", "wide", (row) => [meter(row.spent / (row.limit ?? Math.max(...thresholds)), stateOf(row)[0]), states(row, unit)]],
      ["Spent", "sum number", (row) => [amount(row.spent, unit), row.limit && dim(` of ${amount(row.limit, unit)}`), row.top_up > 0 && el("div", { class: "dim small" }, `${amount(row.top_up, unit)} topped up`)]],
      ["Next call", "state-of", (row) => tag(...stateOf(row))],
      ...(isAdmin && limit ? [[el("span", { class: "unseen" }, "Top up"), "narrow after", (row) => row.scope && button("Top up…", () => askToTopUp([rule], row.scope))]] : []),
    ], accounts, (row) => JSON.stringify([row.workspace, row.who, row.subagent])) : el("p", { class: "dim" }, "Nobody to whom it applies has acted in this period."),
    each.has_more && el("p", { class: "dim" }, `These are the ${accounts.length} who have spent most.`)));
}

function byDay({ days, first }) {
  const rows = new Map(days.map((row) => [row.day, row]));
  const all = Array.from({ length: 31 }, (_, index) => new Date(Date.parse(first) + index * DAY).toISOString().slice(0, 10));
  const highest = `highest ${amount(Math.max(...days.map((row) => row.usd), 0), "usd")}`;
  const column = (day) => ({ title: `${day}: ${cost(rows.get(day) ?? { usd: 0 })}`, parts: [["plain", rows.get(day)?.usd ?? 0]] });
  return [
    chart(`Spend by day, ${highest}`, all.map(column), [all[0], highest, all.at(-1)]),
    el("details", {}, el("summary", {}, "By day"), totals("Day", days, (row) => row.day, (row) => row.day)),
  ];
}

const totals = (title, rows, show, keyOf) => table([
  [title, "wide", show], ["Tokens", "narrow number dim", (row) => amount(row.tokens)], ["Cost", "narrow number", cost],
], rows, keyOf, "figures");

export function spend(query) {
  const skip = Number(query.skip ?? 0), limit = Number(query.limit ?? PAGE);
  return {
    every: 3,
    load: () => api("spend", query),
    show(found, { roles, behind }) {
      const by = (name) => card(`By ${name}`, totals(name, found[`${name}s`],
        (row) => (row.name ? link("spend", { ...query, skip: "", [name]: row.name }, row.name) : dim("(unnamed)")), (row) => ` ${row.name}`));
      const hasMore = found.budgets.some((each) => each.has_more) || [found.users, found.agents, found.workspaces].some((rows) => rows.length === limit);
      const sum = { usd: found.days.reduce((all, row) => all + row.usd, 0), unpriced: found.days.some((row) => row.unpriced) };
      return [
        heading("Spend", filters("spend", query, [], [["user"], ["agent"], ["workspace"], ["at", "as of", { placeholder: "2026-03-01" }]])),
        el("div", { key: "chart" }, card([cost(sum), dim("in 31 days, UTC")], byDay(found))),
        found.budgets.length ? found.budgets.map((each) => budget(each, roles.includes("admin"))) : empty(behind ? "The budgets are not known just now." : "The policy has no budget."),
        found.days.length > 0 && el("div", { class: "columns three", key: "by" }, ["user", "agent", "workspace"].map(by)),
        hasMore && el("p", { key: "more" }, limit < 1000 ? link("spend", { ...query, limit: 1000 }, "Show every spender") : link("spend", { ...query, skip: skip + limit }, "The next thousand")),
      ];
    },
  };
}
