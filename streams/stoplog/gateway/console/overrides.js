// Seeing, making and lifting overrides.

import { api } from "./api.js";
import { el } from "./dom.js";
import { ask, button, card, choice, counted, dim, empty, field, heading, link, table, tag, visible, when } from "./parts.js";

const SCOPE = ["agent", "user", "workspace", "session", "api_key"];
const KINDS = { halt: "deny", exempt: "ask", "top-up": "allow" };

const reason = () => field("Reason", "reason", "", { required: true, maxlength: 1000 });
const options = (names) => names.map((name) => [name]);

function scopeFields(scope, withAll) {
  return el("fieldset", {}, el("legend", {}, "For those who match all of"),
    SCOPE.map((name) => field(name.replace("_", " "), name, scope[name])),
    withAll && el("label", { class: "check" }, el("input", { type: "checkbox", name: "all" }), "Or everyone"));
}

async function order(kind, wish) {
  const made = await api(`overrides/${kind}`, {}, wish);
  if (made.unadopted.length) {
    return `It is recorded, but NOT yet in force in partition ${made.unadopted.join(", ")}. Check the workers.`;
  }
  if (!made.scope) return null;
  const matches = await api("overrides/matches", made.scope).catch(() => null);
  const hint = matches?.sessions === 0 ? " Check the spelling." : "";
  return `${made.id} is in force.${matches ? ` It matches ${counted(matches.sessions, "session")} of the last day.${hint}` : ""}`;
}

const scoped = (kind) => (wish) => order(kind, { ...wish, all: "all" in wish });

export const askToHalt = (scope) => ask("Halt",
  [el("p", { class: "dim" }, "Every action in scope is denied until the halt is lifted, and held calls are ended."),
    reason(), scopeFields(scope, true), field("Only this tool", "tool")],
  "Halt", "deny", scoped("halt"));

export const askToExempt = (rules, scope) => ask("Exempt from a rule",
  [el("p", { class: "dim" }, "The rule's objections are recorded and waived. Its rewrites stay."),
    reason(), choice("Rule", "rule", rules[0], options(rules)), choice("For", "for", "1h", options(["15m", "1h", "4h", "1d", "7d", "30d"])), scopeFields(scope, true)],
  "Exempt", "primary", scoped("exempt"));

export const askToTopUp = (budgets, scope) => ask("Top up a budget",
  [el("p", { class: "dim" }, "The budget is higher for this subject until its window ends."),
    reason(), choice("Budget", "rule", budgets[0], options(budgets)),
    field("Amount, in the budget's dollars or tokens", "amount", "", { type: "number", min: 0, step: "any", required: true }), scopeFields(scope, false)],
  "Top up", "primary", (wish) => order("top-up", { ...wish, amount: Number(wish.amount) }));

const askToLift = ({ id, about }) => ask(`Lift ${id}?`,
  [el("p", {}, visible(about)), field("Reason", "reason", "", { maxlength: 1000 })],
  "Lift", "primary", (given) => order("lift", { id, ...given }));

export function overrides(query) {
  const seen = new Set(); // one that ends keeps its row, so that no other takes its place
  let rules;
  return {
    async load() {
      rules ??= (await api("policies")).rules;
      const all = (await api("overrides", { all: true })).overrides;
      for (const each of all) if (query.all || each.state === "in force") seen.add(each.id);
      return all.filter((each) => seen.has(each.id));
    },
    show(listed, { roles, behind }) {
      const off = !roles.includes("admin");
      const named = (fits) => rules.filter(fits).map((rule) => rule.name);
      const [exemptable, budgets] = [named((rule) => !rule.why_not_exempt), named((rule) => rule.is_budget)];
      const state = (each) => (each.lifted ? `Lifted by ${visible(each.lifted.author)}` : each.state === "ended" ? "Ended" : each.state === "done" ? "Done" : `Until ${when(each.ends) || "it is lifted"}`);
      return [
        heading("Overrides", query.all ? link("overrides", {}, "Only those in force") : link("overrides", { all: true }, "Also past ones")),
        el("div", { class: "actions" },
          button("Halt…", () => askToHalt({}), { kind: "deny", off }),
          button("Exempt…", () => askToExempt(exemptable, {}), { off: off || !exemptable.length }),
          button("Top up…", () => askToTopUp(budgets, {}), { off: off || !budgets.length }),
          off && dim("Only an admin can make or lift one.")),
        listed.length ? card(null, table([
          ["Override", "narrow", (each) => tag(each.state === "in force" ? KINDS[each.type] : "quiet", each.id)],
          ["For", "wide", (each) => [el("b", {}, visible(each.about)), el("div", { class: "dim" }, visible(each.reason))]],
          ["Made", "who", (each) => [visible(each.author), el("div", { class: "dim" }, when(each.time))]],
          ["State (UTC)", "who", state],
          ["Lift", "narrow", (each) => button("Lift…", () => askToLift(each), { off: off || each.state !== "in force", "aria-label": `Lift ${each.id}` })],
        ], listed, (each) => each.id)) : empty(behind ? "The overrides are not known just now." : "No override is in force."),
      ];
    },
  };
}
