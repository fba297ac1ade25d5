// A page has `load`, which is called every second, and `show`, which is called when what it gave has changed.

import { amount, api, decisionTable, dim, el, empty, link, notice, table, tag, visible, when } from "./parts.js";

const PAGE = 100;

async function signature(file, digest, approved) {
  if (!file) throw new Error("Choose your private key first. It does not leave this browser.");
  const bytes = Uint8Array.from(atob((await file.text()).replace(/-----.*-----|\s/g, "")), (c) => c.charCodeAt(0));
  const key = await crypto.subtle.importKey("pkcs8", bytes, "Ed25519", false, ["sign"]);
  const statement = new TextEncoder().encode(`stoplog approval v1\n${digest}\n${approved ? "approve" : "refuse"}`);
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.sign("Ed25519", key, statement))));
}

function heldCall(call, mayAnswer) {
  const key = el("input", { type: "file" });
  const button = (className, text, approved) => el("button", { className, disabled: !mayAnswer, async onclick() {
    try {
      const { session, ask, digest } = call;
      const signed = call.signed ? await signature(key.files[0], digest, approved) : null;
      const decision = await api("approvals", {}, { session, ask, digest, approved, signature: signed });
      notice(decision.verdict, decision.reason ?? "Approved. The call may run.");
    } catch (error) {
      notice("deny", error.message || "That file is not an Ed25519 private key.");
    }
  } }, text);
  const argument = ([name, value]) => [
    el("dt", {}, visible(name)),
    el("dd", {}, el("pre", {}, visible(typeof value === "string" ? value : JSON.stringify(value, null, 2)))),
  ];
  const who = [call.context.at(-1)?.agent, call.context.at(-1)?.user, `${when(call.time)} UTC`].filter(Boolean);
  return el("article", {},
    el("h2", {}, visible(call.tool), dim(" in "), link("session", { session: call.session }, call.session)),
    dim(visible(who.join(" · "))),
    call.reasons.map((reason) => el("p", {}, visible(reason))),
    el("dl", {}, Object.entries(call.args).map(argument)),
    el("div", { className: "actions" }, button("allow", "Approve", true), button("deny", "Refuse", false),
      call.signed && el("label", {}, "Sign with ", key)),
    el("details", { open: true }, el("summary", {}, "Latest in this session"), decisionTable(call.context, false)),
  );
}

const held = {
  load: () => api("approvals", { limit: 50 }),
  // While the pointer is on a call, the list stays still: a click must not land on another call's button.
  isBusy: () => document.querySelector("article .actions:hover") && document.querySelector("#notice").hidden,
  show: ({ held, total }, query, roles) => [
    held.map((call) => heldCall(call, roles.includes("approver"))),
    total > held.length && dim(`The oldest ${held.length} of ${total}.`),
    !total && empty("No call is waiting for approval."),
  ],
};

function older(page, query, rows) {
  return rows.length === PAGE && el("p", {}, link(page, { ...query, before: rows.at(-1).id }, "Older"));
}

const decisions = {
  controls(query) {
    const field = (name, placeholder) => el("input", { name, placeholder, ariaLabel: placeholder, value: query[name] ?? "" });
    const option = (value) => el("option", { value, selected: value === query.verdict }, value || "Any verdict");
    return el("form", {
      onsubmit(event) {
        event.preventDefault();
        location.hash = `decisions?${new URLSearchParams([...new FormData(this)].filter(([, value]) => value))}`;
      },
    }, el("select", { name: "verdict", ariaLabel: "Verdict", onchange() { this.form.requestSubmit(); } },
      ["", "allow", "ask", "deny"].map(option)),
    field("rule", "Rule"), field("text", "Session, user or text"), el("button", {}, "Filter"));
  },
  load: (query) => api("decisions", query),
  show: ({ decisions: rows }, query) => rows.length
    ? [decisionTable(rows, true), older("decisions", query, rows)]
    : empty(Object.keys(query).length ? "No decision matches." : "No event has been decided yet."),
};

const session = {
  load: (query) => Promise.all([api("session", { session: query.session }), api("decisions", query)]),
  show([about, { decisions: rows }], query) {
    const subject = Object.entries(about.subject).filter(([, value]) => value).map((entry) => entry.join(" "));
    return [
      el("h1", {}, visible(about.session)),
      el("p", {}, dim(visible([...subject, amount(about.usd, "usd"), `${amount(about.tokens)} tokens`].join(" · ")))),
      about.memory.length > 0 && el("details", { open: true }, el("summary", {}, "Remembered"), table([
        ["Memory", "narrow", (entry) => visible(`${entry.memory}(${entry.key ?? ""})`)],
        ["Value", "", (entry) => el("code", {}, visible(JSON.stringify(entry.value)))],
      ], about.memory)),
      older("session", query, rows),
      decisionTable(rows.toReversed(), false),
    ];
  },
};

function budget({ rule, mode, scope, window, per, unit, limit, spenders }) {
  const who = (row) => window === "session"
    ? link("session", { session: row.who }, row.who)
    : visible([row.workspace, row.who].filter(Boolean).join(" / ") || "(unnamed)");
  const meter = (row) => el("meter", { max: limit, low: 0.75 * limit, high: 0.99 * limit, optimum: 0, value: row.spent });
  const each = window === "session" ? "for each session" : `a ${window} for each ${per}`;
  const notes = [mode === "shadow" && "in shadow", scope === "explicit" && "where attached", spenders[0]?.period];
  return [
    el("h2", {}, rule, dim(` · ${[`${amount(limit, unit)}${unit === "usd" ? "" : " tokens"} ${each}`, ...notes].filter(Boolean).join(" · ")}`)),
    spenders.length
      ? table([["Largest", "narrow", who], ["", "", meter], ["Spent", "narrow number", (row) => amount(row.spent, unit)]], spenders)
      : dim("Nothing has been spent."),
  ];
}

const spend = {
  load: () => api("spend"),
  show: ({ budgets, days }) => [
    budgets.length ? budgets.map(budget) : empty("The policy has no budget."),
    days.length > 0 && [el("h2", {}, "By day", dim(" · UTC · unpriced usage counts only as tokens")), table([
      ["Day", "", (row) => row.day],
      ["Tokens", "number", (row) => amount(row.tokens)],
      ["Cost", "number", (row) => amount(row.usd, "usd")],
    ], days)],
  ],
};

const policy = {
  load: () => api("policies"),
  show({ policy: written, rules, history }) {
    if (!written) return empty("No policy has been applied.");
    const hits = (mode) => (rule) => rule.hits.filter((hit) => hit.mode === mode).map(({ verdict, count }) =>
      [tag(mode === "shadow" ? mode : verdict, `${amount(count)} ${verdict === "allow" ? "rewrite" : verdict}`), " "]);
    return [
      el("h2", {}, "Rules in force"),
      table([
        ["Rule", "", (rule) => link("decisions", { rule: rule.name }, rule.name)],
        ["Kind", "", (rule) => rule.kind],
        ["Mode", "", (rule) => rule.mode],
        ["Hits", "", hits("enforce")],
        ["Shadow hits", "", hits("shadow")],
      ], rules),
      el("h2", {}, "History"),
      table([
        ["Offset", "narrow", (entry) => entry.offset],
        ["Time (UTC)", "narrow", (entry) => dim(when(entry.time))],
        ["Digest", "narrow", (entry) => el("span", { title: entry.digest }, entry.digest.slice(7, 19))],
        ["By", "narrow", (entry) => entry.by],
        ["Change", "", (entry) => entry.summary],
      ], history.toReversed()),
      el("h2", {}, "As applied"),
      el("pre", {}, JSON.stringify(written, null, 2)),
    ];
  },
};

export const pages = { held, decisions, session, spend, policy };
