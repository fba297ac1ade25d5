// Seeing, making and lifting overrides.

import { api } from "./api.js";
import { el } from "./dom.js";
import { ask, button, card, chordHint, choice, counted, dim, empty, field, heading, link, moment, prose, table, tag, visible } from "./parts.js";

const SCOPE = ["agent", "user", "workspace", "session", "api_key"];
const KINDS = { halt: "deny", exempt: "ask", "top-up": "allow", allow: "allow" };

const reason = () => field("Reason", "reason", "", { required: true, maxlength: 1000 });
const options = (names) => names.map((name) => [name]);

function scopeFields(scope, withAll) {
  return el("fieldset", {}, el("legend", {}, "For those who match all of"),
    [...SCOPE, ...(scope.principal ? ["principal"] : [])].map((name) => field(name.replace("api_key", "API key"), name, scope[name])),
    withAll && el("label", { class: "check" }, el("input", { type: "checkbox", name: "all" }), "Or everyone"));
}

const requestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const whyNotAdopted = ({ unadopted }) => unadopted.length > 0 && `It is recorded, but NOT yet in force in partition ${unadopted.join(", ")}. Check the workers.`;

async function order(kind, wish) {
  const made = await api(`overrides/${kind}`, {}, wish);
  if (whyNotAdopted(made)) return whyNotAdopted(made);
  if (!made.scope) return null;
  const matches = await api("overrides/matches", { ...made.scope, tool: wish.tool }).catch(() => null);
  const hint = matches?.tool_called === false ? ` No tool named \`${wish.tool}\` was called in that time. Check the spelling.`
    : matches?.sessions === 0 ? " Check the spelling." : "";
  return `${made.id} is in force.${matches ? ` It matches ${counted(matches.sessions, "session")} of the last day.${hint}` : ""}`;
}

// One dialog makes one request, however often it is sent: after a lost answer, a second press adds nothing.
function once(kind, completed = (wish) => ({ all: "all" in wish })) {
  const request_id = requestId();
  return (wish) => order(kind, { ...wish, ...completed(wish), request_id });
}

export const askToHalt = (scope) => ask("Halt",
  [el("p", { class: "dim" }, "Every action in scope is denied until the halt is lifted, and held calls are ended."),
    reason(), scopeFields(scope, true), field("Only this tool", "tool")],
  "Halt", "deny", once("halt"));

export const askToExempt = (rules, scope) => ask("Exempt from a rule",
  [el("p", { class: "dim" }, "The rule's objections are recorded and waived. Its rewrites stay."),
    reason(), choice("Rule", "rule", rules[0], options(rules)), choice("For", "for", "1h", options(["15m", "1h", "4h", "1d", "7d", "30d"])), scopeFields(scope, true)],
  "Exempt", "primary", once("exempt"));

export const askToTopUp = (budgets, scope) => ask("Top up a budget",
  [el("p", { class: "dim" }, "The budget is higher for this subject until its window ends."),
    reason(), choice("Budget", "rule", budgets[0], options(budgets)),
    field("Amount, in the budget's dollars or tokens", "amount", "", { type: "number", min: 0, step: "any", required: true }), scopeFields(scope, false)],
  "Top up", "primary", once("top-up", (wish) => ({ amount: Number(wish.amount) })));

export const alwaysWhere = (path) => (path ? "Always in this project" : "Always for this agent");
const placeOf = (path) => (path ? ["In ", el("code", {}, visible(path))] : "In any project or none");

// A standing grant. With `approve`, which may return words, the call that waits is answered too.
export async function askToAllow(session, event, approve) {
  const { grantable = {}, project_path, state, failure } = await api("explain", { session, event, around: 0 }).catch((error) => ({ failure: error.message }));
  const covers = [...new Set(Object.values(grantable))];
  const whyNot = "This call has to be answered each time. It needs named approvers, is about a budget, could ruin the machine, or would change the guard.";
  if (!covers.length) return ask("It cannot be allowed for good", el("p", {}, prose(failure ?? whyNot)), "OK", "primary", () => null);
  const who = ["user", "workspace", ...(project_path ? [] : ["agent"])].filter((name) => state.subject[name]).map((name) => `${name} ${state.subject[name]}`);
  const wish = { session, event, request_id: requestId() };
  ask(`${alwaysWhere(project_path)}?`, [
    el("p", {}, placeOf(project_path), `, for ${visible(who.join(", ")) || "everyone"}, no session will be asked about:`),
    el("ul", { class: "chosen" }, covers.map((each) => el("li", {}, prose(each)))),
    el("p", { class: "dim" }, `This lasts until it is lifted on the Overrides page. ${approve ? "The call that waits is approved too." : "A call that already waits still needs an answer."}`),
    field("Reason", "reason", "", { maxlength: 1000 }), chordHint(),
  ], "Always allow", "answers allow", async ({ reason }) => {
    const made = await api("overrides/allow", {}, { ...wish, reason });
    return [whyNotAdopted(made) || `${made.id} is in force.`, await approve?.(reason)].filter(Boolean).join(" ");
  });
}

const askToLift = ({ id, about }) => ask(`Lift ${id}?`,
  [el("p", {}, visible(about)), field("Reason", "reason", "", { maxlength: 1000 })],
  "Lift", "primary", (given) => order("lift", { id, ...given }));

const grantOf = ({ covers, project_path, scope }) => [covers.map((each) => el("div", {}, el("b", {}, "Always allow ", prose(each)))),
  el("div", {}, placeOf(project_path), `, for ${visible(Object.entries(scope).map((pair) => pair.join(" ")).join(", ")) || "everyone"}`)];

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
      const state = (each) => (each.lifted ? [`Lifted by ${visible(each.lifted.author)}`, el("div", { class: "dim" }, visible(each.lifted.reason))]
        : each.state === "ended" ? "Ended" : each.state === "done" ? "Done" : ["Until ", moment(each.ends) ?? "it is lifted"]);
      return [
        heading("Overrides",
          button("Exempt…", () => askToExempt(exemptable, {}), { off: off || !exemptable.length }),
          button("Top up…", () => askToTopUp(budgets, {}), { off: off || !budgets.length }),
          button("Halt…", () => askToHalt({}), { kind: "deny", off })),
        el("p", { class: "dim" }, `Halts, exemptions, top-ups and standing grants apply beside the policy.${off ? " Only an admin can make or lift one." : ""} `,
          query.all ? link("overrides", {}, "Show only those in force") : link("overrides", { all: true }, "Show past ones too")),
        listed.length ? card(null, table([
          ["Override", "narrow", (each) => tag(each.state === "in force" ? KINDS[each.type] : "quiet", each.id)],
          ["For", "wide", (each) => [each.type === "allow" ? grantOf(each) : el("b", {}, visible(each.about)), el("div", { class: "dim" }, visible(each.reason)),
            each.is_wider && el("div", { class: "dim" }, "It reaches beyond your workspaces, so only an admin of all of them can lift it.")]],
          ["Made", "who after", (each) => [visible(each.author), el("div", { class: "dim" }, moment(each.time))]],
          ["State", "who after", state],
          [el("span", { class: "unseen" }, "Lift"), "narrow after", (each) => button("Lift…", () => askToLift(each), { off: off || each.is_wider || each.state !== "in force", "aria-label": `Lift ${each.id}` })],
        ], listed, (each) => each.id)) : empty(behind ? "The overrides are not known just now." : "No override is in force."),
      ];
    },
  };
}
