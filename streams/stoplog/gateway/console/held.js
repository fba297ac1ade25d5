// The queue of held calls. Whatever the server says changes words within a box of fixed size, and moves nothing.

import { api } from "./api.js";
import { argumentFields } from "./changing.js";
import { el } from "./dom.js";
import { alwaysWhere, askToAllow } from "./overrides.js";
import * as parts from "./parts.js";
import { Queue, outcomeOf } from "./queue.js";
import { chooseKey, forgetKey, keyName } from "./signing.js";

const { age, button, counted, dim, empty, field, link, oneLine, prose, tag, values, visible } = parts;
const PAGE = 500;
const LONG_WAIT = 15 * 60_000;

export function held(query, redraw) {
  const queue = new Queue();
  let movedAt = 0, mayAnswer = false, isAdmin = false;
  const moved = () => { movedAt = performance.now(); redraw(); };
  const isSettled = () => performance.now() - movedAt > parts.SETTLING;
  const selected = () => [...queue.rows.values()].filter((row) => row.isSelected && Queue.isOpenToAnswers(row));

  async function open(row, isOpen = true) {
    if (isOpen && (!row.isRead || row.isChanged) && !row.outcome) await Queue.read(row).catch((error) => (row.note = error.message));
    row.isOpen = isOpen;
    moved();
  }

  // What is sent is read from the row's fields as they stand, so it is what is shown.
  async function answer(row, approved, pressed) {
    if (!(mayAnswer && row.isOpen && row.isRead && Queue.isOpenToAnswers(row) && isSettled())) return;
    const answering = Queue.answer(row, approved, parts.valuesOf(pressed.form));
    redraw();
    await answering;
    redraw();
  }

  function change(row) {
    const { call } = row, { content, read } = argumentFields(call.args);
    const how = "The changed call is judged again, and runs only if no rule denies it or asks about something else.";
    parts.ask(["Change and approve ", visible(call.tool)], [el("p", { class: "dim" }, how), content, field("Reason", "reason", "", { maxlength: 1000 }), parts.chordHint()],
      "Approve with this change", "answers allow", async ({ reason }) => {
        if (row.call !== call || !Queue.isOpenToAnswers(row)) return stateOf(row, mayAnswer);
        await Queue.answer(row, true, { reason, args: read() });
        moved();
        if (row.call === call && Queue.isOpenToAnswers(row)) throw new Error(row.note);
        return row.outcome?.kind === "allow" ? null : stateOf(row, mayAnswer);
      });
  }

  function allowAlways(row) {
    const { call } = row;
    const approve = async (reason) => {
      if (row.call === call && Queue.isOpenToAnswers(row)) await Queue.answer(row, true, { reason });
      moved();
      return stateOf(row, mayAnswer);
    };
    return askToAllow(call.session, call.ask, mayAnswer ? approve : undefined);
  }

  async function answerSelected(approved) {
    const chosen = selected();
    await Promise.allSettled(chosen.filter((row) => !row.isRead).map(Queue.read));
    const rows = chosen.filter((row) => row.isRead);
    const listed = ({ call }) => el("li", {}, el("b", {}, visible(call.tool)), " ", dim(whoOf(call)), call.reasons.map((each) => el("div", {}, prose(each))), argumentsOf(call));
    const verb = `${approved ? "Approve" : "Refuse"} ${counted(rows.length, "call")}`;
    const content = [el("ol", { class: "chosen", tabindex: 0 }, rows.map(listed)), field("Reason", "reason", "", { maxlength: 1000 }), parts.chordHint()];
    parts.ask(`${verb}?`, content, verb, `answers ${approved ? "allow" : "deny"}`, async (given) => {
      await Promise.all(rows.filter(Queue.isOpenToAnswers).map((row) => Queue.answer(row, approved, given)));
      redraw();
      const others = chosen.filter((row) => row.outcome?.label !== (approved ? "approved" : "refused"));
      const told = others.slice(0, 5).map((row) => `\`${oneLine(row.call.action).replaceAll("`", "'")}\`: ${stateOf(row, mayAnswer) || "It still waits."}`);
      return others.length > 0 && [`${others.length} of the ${counted(chosen.length, "call")} did not end as you meant.`, ...told].join("\n");
    });
  }

  function onkeydown(event) {
    if (!main.querySelector(".held") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input:not([type=checkbox]), select, textarea") || document.querySelector("dialog").open) return;
    const rows = queue.groups().flatMap(([, each]) => each);
    const cards = [...main.querySelectorAll("article")];
    const at = cards.indexOf(event.target.closest("article"));
    const step = { j: 1, k: -1 }[event.key];
    if (step && rows[at + step]) {
      cards[at + step].querySelector(".opener").focus();
      if (at >= 0) rows[at].isOpen = false;
      open(rows[at + step]).then(() => cards[at + step].scrollIntoView({ block: "nearest" }));
    } else if (event.key === "n") refresh();
    else if (at >= 0 && event.key === "x") select([rows[at]], !rows[at].isSelected);
    else if (at >= 0 && "ar".includes(event.key) && parts.isInView(event.target)) {
      cards[at].querySelector(`.answers.${event.key === "a" ? "allow" : "deny"}`)?.focus(); // only Ctrl+Enter presses it
    }
  }

  const main = document.querySelector("main");
  document.onkeydown = onkeydown;
  const refresh = () => { queue.refresh(); moved(); };
  const select = (rows, isSelected) => { rows.forEach((row) => (row.isSelected = isSelected)); redraw(); };
  const checkbox = (label, rows) => {
    const waiting = rows.filter(Queue.isOpenToAnswers);
    const checked = waiting.length > 0 && waiting.every((row) => row.isSelected);
    return el("input", { type: "checkbox", "aria-label": label, checked, disabled: !waiting.length, onchange() { select(waiting, this.checked); } });
  };

  function details(row) {
    const { call } = row;
    const off = !mayAnswer || !row.isRead || !Queue.isOpenToAnswers(row);
    const kind = (name) => `answers ${name}${row.isSending ? " working" : ""}`;
    const onchange = async (event) => {
      row.note = await chooseKey(event.target.files[0]).catch((error) => error.message);
      event.target.value = "";
      redraw();
    };
    const needed = (need, at) => el("p", {}, `It needs ${need.quorum} of ${visible(need.people?.join(", ") ?? "anyone whose name is proven")}${need.not_requester ? ", and not its own user" : ""}`,
      `, and has ${need.quorum - (row.now.missing[at] ?? need.quorum)}.`);
    return el("div", { class: "details" },
      el("div", { class: "about" },
        el("div", { class: "verdict ask" }, call.reasons.map((reason) => el("p", {}, prose(reason))), call.needs.map(needed)),
        argumentsOf(call),
        call.context && el("details", { ontoggle: moved }, el("summary", {}, "Latest in this session"), parts.decisionTable(call.context, false))),
      el("form", { class: "answering", key: "answering", onsubmit: (event) => event.preventDefault() },
        field("Reason, which the agent is told if you refuse", "reason", "", { maxlength: 1000 }),
        call.covers.length > 0 && el("label", { class: "check", key: JSON.stringify(call.covers) }, el("input", { type: "checkbox", name: "remember" }),
          el("span", {}, "For the rest of the session, also approve ", prose(call.covers.join("; ")))),
        (call.signed || call.needs.length > 0) && el("div", { class: "key", key: "key" },
          el("label", {}, el("span", { class: "cut" }, keyName ? `Signing with ${visible(keyName)}` : "Your key file, which stays in this browser"), el("input", { type: "file", onchange })),
          button("Drop", () => { forgetKey(); redraw(); }, { off: !keyName, "aria-label": "Drop this key" })),
        el("div", { class: "choices" },
          button("Approve", (event) => answer(row, true, event.target), { kind: kind("allow"), off }),
          button("Change…", () => change(row), { off: off || !Object.keys(call.args ?? {}).length }),
          button("Refuse", (event) => answer(row, false, event.target), { kind: kind("deny"), off })),
        isAdmin && call.covers.length > 0 && !call.change
          && button(`${alwaysWhere(call.project_path)}…`, () => allowAlways(row), { key: "always", off: !row.isRead || !Queue.isOpenToAnswers(row) }),
        el("div", { class: "actions small apart" }, link("decision", { session: call.session, event: call.ask }, "Look into it"), parts.chordHint())),
      el("div", { class: "state", role: "status", key: "state", tabindex: 0 }, prose(stateOf(row, mayAnswer)),
        row.isChanged && !row.outcome && [" ", button("Read it again", () => open(row), { kind: "plain" })]));
  }

  function card(row) {
    const { call, outcome } = row;
    return el("article", { key: row.key, class: outcome ? "call done" : "call" },
      el("div", { class: "line" }, checkbox(`Select ${oneLine(call.action)}`, [row]),
        el("button", { type: "button", class: "opener", "aria-expanded": String(Boolean(row.isOpen)), onclick: (event) => event.detail > 1 || open(row, !row.isOpen) },
          el("span", { class: "action" }, el("b", {}, oneLine(call.tool)), call.gist.map(([name, text]) => [" ", el("span", { class: "argument" }, name && dim(`${oneLine(name)} `), oneLine(text))])),
          el("span", { class: "cut dim" }, outcome ? oneLine(outcome.text) : `${age(call.time)} · ${whoOf(call)}`),
          badgeOf(row))),
      row.isOpen && details(row));
  }

  function group([key, rows]) {
    const { tool, rules, subject } = rows[0].call;
    return el("section", { class: "card group", key },
      el("div", { class: "line head" }, checkbox(`Select all calls of ${oneLine(tool)}`, rows),
        el("h2", { class: "cut" }, visible(tool), dim(` · ${[counted(rows.length, "call"), subject.agent, ...rules].filter(Boolean).map(oneLine).join(" · ")}`))),
      rows.map(card));
  }

  return {
    async load() {
      const listed = await api("approvals", { ...query, limit: PAGE, brief: true });
      const wasEmpty = !queue.rows.size;
      queue.take(listed, !listed.behind && listed.held.length === listed.total);
      for (const row of queue.rows.values()) if (row.isOpen && !row.isRead && !row.outcome) await open(row); // it was opened offline
      if (wasEmpty && query.ask && queue.rows.size === 1) await open([...queue.rows.values()][0]);
      return listed;
    },
    show({ total, answers, behind }, status) {
      mayAnswer = status.roles.includes("approver");
      isAdmin = status.roles.includes("admin");
      const [fresh, chosen, next] = [queue.unshown.length, selected().length, Number(query.skip ?? 0) + PAGE];
      const done = [...queue.rows.values()].filter((row) => row.outcome).length;
      const linked = answers.find((each) => each.ask === query.ask);
      return [
        parts.heading("Held calls", button(fresh ? `Show ${fresh} new` : `Clear ${done} done`, refresh, { kind: `fresh ${fresh ? "primary" : done ? "" : "absent"}`, off: !fresh && !done })),
        parts.filters("held", query, parts.search(query, "Search the held calls"), [["agent"], ["user"], ["tool"], ["rule"], ["workspace"], ["project"], ["session"]]),
        queue.groups().map(group),
        !queue.rows.size && empty(
          behind || status.behind ? "Whether a call waits is not known just now. This page keeps trying."
            : linked ? prose(`That call no longer waits. ${outcomeOf(linked).text}`)
              : Object.keys(query).length ? "No waiting call matches." : "No call is waiting for approval."),
        total > next && el("p", { key: "more" }, link("held", { ...query, skip: next }, `The next of ${counted(total, "call")}`)),
        queue.rows.size > 0 && el("p", { class: "dim small keys", key: "keys" }, prose("`j` and `k` move, `x` selects, and `n` shows new calls. `a` or `r`, then `Ctrl+Enter`, approves or refuses.")),
        chosen > 0 && el("div", { class: "selection", key: "selection" }, el("b", {}, `${chosen} selected`),
          button("Approve…", () => answerSelected(true), { kind: "allow", off: !mayAnswer, "aria-label": "Approve the selection" }),
          button("Refuse…", () => answerSelected(false), { kind: "deny", off: !mayAnswer, "aria-label": "Refuse the selection" })),
      ];
    },
  };
}

const whoOf = ({ subject: { workspace, agent, subagent, user }, session }) =>
  oneLine([workspace, agent, subagent, user, session].filter(Boolean).join(" · "));
const argumentsOf = ({ args, first_args, subject }) => args && [
  values(args),
  subject.cwd && el("p", { class: "dim small" }, "In the directory ", el("code", {}, visible(subject.cwd))),
  first_args && [el("h3", {}, "Before an approver changed it"),
    values(Object.fromEntries(Object.entries(first_args).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(args[name]))))],
];
const seemsGivenUp = ({ now }) => now.later > 0 || Date.now() - Date.parse(now.time) > LONG_WAIT;

function badgeOf(row) {
  const { outcome, now } = row;
  if (outcome) return tag(outcome.kind, outcome.label);
  if (row.isChanged) return tag("deny", "changed");
  if (row.isSending || row.sentWith !== undefined) return tag("quiet", "sent");
  const sum = (numbers) => numbers.reduce((all, each) => all + each, 0), wanted = sum(now.needs.map((need) => need.quorum));
  if (wanted) return tag("ask", `${wanted - sum(now.missing)} of ${wanted}`);
  return tag("ask", now.signed ? "to sign" : "waiting");
}

function stateOf(row, mayAnswer) {
  if (row.outcome) return row.outcome.text;
  if (row.isChanged) return row.now.change !== row.call.change ? "An approver has changed this call." : "The reasons for this ask have changed.";
  if (row.isSending) return "Sending your answer…";
  const { granted_by: people, later } = row.now;
  return [
    row.note,
    !mayAnswer && "Only someone with the role approver can answer.",
    people.length > 0 && `Approved so far by ${people.map((name) => parts.author(name, true)).join(", ")}.`,
    seemsGivenUp(row) && `Its agent may have stopped waiting: ${later > 0 ? `it has sent ${counted(later, "event")} since` : `it asked ${age(row.now.time)}`}.`,
  ].filter(Boolean).join(" ");
}
