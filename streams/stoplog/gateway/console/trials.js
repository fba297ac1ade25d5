// Candidate policies: the list of those being tried, and what one of them would change.

import { api } from "./api.js";
import { el } from "./dom.js";
import { address, amount, ask, block, button, card, choice, counted, difference, dim, empty, field, heading, link, meter, moment, oneLine, prose, table, tag, visible } from "./parts.js";

const DIRECTIONS = { loosened: "deny", tightened: "plain", rewritten: "ask", unevaluated: "quiet" };
const STATES = { live: "allow", done: "allow", failed: "deny", stopped: "quiet" };
const FIRST = 5;

const days = (number) => (number === 1 ? "day" : `${number} days`);
const titleOf = (trial) => (trial.name ? `Shadow ${trial.name}` : `Pasted${trial.by ? ` by ${trial.by}` : ""}, over the last ${days(trial.days)}`);
const stateTag = ({ state }) => tag(STATES[state] ?? "ask", state);
const progressOf = ({ read, events }) => `${amount(Math.min(read, events))} of the log's ${counted(events, "event")} read`;

export const trialList = (trials) => card("Candidates", trials.length ? table([
  ["State", "narrow", stateTag],
  ["Candidate", "wide", (each) => [link("trial", { id: each.id }, titleOf(each)), el("div", { class: "dim" }, progressOf(each))]],
  ["Time", "narrow dim last", (each) => moment(each.time)],
], trials, (each) => each.id) : el("p", { class: "dim" }, prose("No candidate is being tried. A policy that you run with `stoplog shadow` appears here.")));

export const askToTry = () => ask("Try a candidate", [
  el("p", { class: "dim" }, "You will see what this policy would have decided differently. Nothing is applied yet."),
  el("label", {}, "The whole policy, in YAML or JSON", el("textarea", { name: "policy", class: "code", rows: 14, required: true, spellcheck: "false" })),
  choice("Over the last", "days", "7", [1, 7, 30].map((number) => [`${number}`, days(number)])),
], "Try it", "primary", async (given) => {
  const text = document.querySelector("dialog textarea").value; // not trimmed, since its first line may be indented
  location.hash = address("trial", { id: (await api("trials", { days: given.days }, text)).id });
});

async function askToApply({ id, digest }) {
  const { lines, replaces, failure } = await api("trials/apply", {}, { id, digest, dry_run: true }).catch((error) => ({ failure: error.message }));
  if (failure) return ask("It cannot be applied", el("p", {}, prose(failure)), "OK", "primary", () => null);
  ask("Apply this candidate?", [
    el("p", { class: "dim" }, "It replaces the policy in force, for every agent. If you keep your policy in git, commit it there too."),
    el("div", { class: "diff" }, difference(lines)), field("Message", "message", "", { maxlength: 1000 }),
  ], "Apply", "primary", async ({ message }) => `It is in force, as version ${(await api("trials/apply", {}, { id, digest, replaces, message })).offset}.`);
}

export function trial(query, redraw) {
  const contexts = new Map(), unfolded = new Set();
  const keyOf = (group) => JSON.stringify([group.direction, group.rule, group.before, group.after]);

  function change(group, { session, event, time, is_timed, action, was, now, rewritten }) {
    const key = JSON.stringify([session, event]), context = contexts.get(key);
    const ontoggle = async ({ target }) => {
      if (!target.open || contexts.get(key)?.itself) return;
      contexts.set(key, await api("trials/context", { session, event }).catch((error) => ({ failure: error.message })));
      redraw();
    };
    const said = (label, verdict, reason) => el("p", {}, label, " ", tag(verdict), " ", prose(reason));
    const nearby = (line) => el("li", {}, oneLine(line));
    return el("details", { class: "change", key, ontoggle },
      el("summary", {}, is_timed && moment(time), " ", el("span", { class: "action" }, oneLine(action))),
      said("Was", group.before, was), said("Would be", group.after, now),
      rewritten?.map((text, index) => [el("h3", {}, index ? "As the candidate rewrites it" : "As it was rewritten"), block(visible(text))]),
      context?.itself ? el("ol", { class: "nearby" }, context.before.map(nearby), el("li", { "aria-current": "true" }, block(visible(context.itself))), context.after.map(nearby))
        : el("p", { class: "dim" }, context?.failure ?? "Loading…"),
      el("p", { class: "actions small" }, link("decision", { session, event }, "Look into it"), link("session", { session }, `Session ${session}`)));
  }

  function section(group) {
    const key = keyOf(group), shown = unfolded.has(key) ? group.examples : group.examples.slice(0, FIRST);
    return el("section", { class: "card shift", key },
      el("h2", {}, tag(DIRECTIONS[group.direction], group.direction), " ", visible(group.rule), " ",
        dim(`${group.before} → ${group.after}, ${counted(group.events, "event")} in ${counted(group.sessions, "session")}`)),
      shown.map((example) => change(group, example)),
      shown.length < group.examples.length ? el("p", { key: "more" }, button(`Show ${group.examples.length - shown.length} more`, () => { unfolded.add(key); redraw(); }))
        : shown.length < group.events && el("p", { key: "more", class: "dim" }, prose(`These are the earliest ${shown.length}. \`stoplog diff --html\` shows more.`)));
  }

  return {
    every: 2,
    load: () => api("trials/changes", { id: query.id }),
    show(found, { roles }) {
      const { summary, groups, is_counted, is_in_force, state } = found;
      const isWhole = is_counted && found.read >= found.events;
      const tile = (direction) => el("div", { class: `tile ${summary[direction] ? DIRECTIONS[direction] : ""}` }, dim(direction), " ", el("b", {}, amount(summary[direction])));
      return [
        heading([visible(titleOf(found)), " ", stateTag(found)], is_in_force ? tag("allow", "in force")
          : button("Apply…", () => askToApply(found), { kind: "primary", off: !roles.includes("admin") })),
        el("p", { class: "dim" }, `${progressOf(found)}. `, state === "stopped" && ["It was last heard from at ", moment(found.time), ". "],
          is_counted ? `${counted(summary.compared, "event")} compared with production's decisions, and ${counted(summary.sessions, "session")} affected.` : !found.failure && "The changes are still being counted."),
        meter(found.events ? found.read / found.events : 0, isWhole ? "allow" : "ask"),
        found.failure ? el("p", { class: "verdict deny", key: "failure" }, prose(found.failure)) : [
          (is_counted || groups.length > 0) && el("div", { class: "tiles", key: "tiles" }, Object.keys(DIRECTIONS).map(tile)),
          groups.map(section),
          is_counted && !groups.length && el("div", { key: "none" }, empty(!summary.compared ? "Nothing was compared, so this shows nothing about the candidate."
            : isWhole ? "No verdict would change." : "No verdict would change in what has been read so far.")),
        ],
      ];
    },
  };
}
