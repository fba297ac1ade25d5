// What several pages show alike.

import { given } from "./api.js";
import { el, patch } from "./dom.js";

// Invisible and direction characters could make a command look like another.
export const visible = (text) =>
  String(text).replace(/[^\P{C}\n\t]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
export const oneLine = (text) => visible(text).replaceAll("\n", " ↵ ");
export const prose = (text) =>
  visible(text ?? "").split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));
export const tag = (kind, text = kind) => el("span", { class: `tag ${kind}` }, text);
export const dim = (...text) => el("span", { class: "dim" }, text);
export const empty = (...text) => el("p", { class: "empty" }, text);
export const when = (time) => (time ? `${time.slice(0, 19).replace("T", " ")} UTC` : "");
// The date is left out for today's.
export const moment = (time) => time && el("time", { datetime: time, title: when(time) },
  when(time).replace(`${new Date().toISOString().slice(0, 10)} `, ""));
export const address = (page, query = {}) => `#${page}?${new URLSearchParams(given(query))}`;
export const link = (page, query, text) => el("a", { href: address(page, query) }, visible(text));
export const counted = (number, noun) => `${amount(number)} ${noun}${number === 1 ? "" : "s"}`;
export const amount = (value, unit) =>
  Number(value.rawJSON ?? value).toLocaleString("en", unit === "usd" ? { style: "currency", currency: "USD" } : {});
export const author = (name, proven) => `${visible(name)} (${proven ? "proven" : "claimed"})`;
export const heading = (title, ...beside) => el("div", { class: "heading" }, el("h1", {}, title), el("div", { class: "actions" }, beside));
export const cost = (row) => `${amount(row.usd, "usd")}${row.unpriced ? " + unpriced" : ""}`;
export const meter = (share, kind = "") => el("div", { class: `meter ${kind}` }, el("div", { style: `width: ${Math.min(100 * share, 100)}%` }));
export const facts = (pairs) => el("dl", { class: "facts" },
  pairs.filter(([, value]) => value).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value instanceof Node ? value : visible(value)))));
export const card = (title, ...content) => el("section", { class: "card" }, title && el("h2", {}, title), content);
export const block = (...content) => el("pre", { tabindex: 0 }, content);

const LINES = { "+": "allow", "-": "deny", "@": "dim" };
export const difference = (lines) => block(lines.length ? lines.map((line) => el("div", { class: LINES[line[0]] }, visible(line))) : "Nothing.");

export function age(time) {
  const minutes = Math.max((Date.now() - Date.parse(time)) / 60_000, 0);
  const [size, unit] = minutes < 60 ? [minutes, "min"] : minutes < 2_880 ? [minutes / 60, "h"] : [minutes / 1_440, "d"];
  return minutes < 1 ? "just now" : `${Math.floor(size)} ${unit} ago`;
}

// `onclick` may take a while. Meanwhile the button shows that, and takes no second press. It keeps its focus.
export function button(text, onclick, { kind = "", off = false, key, ...attributes } = {}) {
  return el("button", { type: "button", class: kind, key, "aria-disabled": off, ...attributes, async onclick(event) {
    if (this.ariaDisabled === "true" || this.isWorking || event.detail > 1) return;
    this.isWorking = true;
    this.classList.add("working");
    try {
      await onclick(event);
    } finally {
      this.isWorking = false;
      this.classList.remove("working");
    }
  } }, text);
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function field(label, name, value, attributes = {}) {
  return el("label", {}, capital(label), el("input", { name, value, autocomplete: "off", ...attributes }));
}

export function choice(label, name, value, options, attributes = {}) {
  const option = ([each, text = each]) => el("option", { value: each || " ", selected: each === (value ?? "") }, text);
  return el("label", {}, el("span", {}, label), el("select", { name, ...attributes }, options.map(option)));
}

export const valuesOf = (form) =>
  Object.fromEntries(given(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]))));

// A page's filters are its address, so that they can be shared. `main` are always in view. The others are in a menu,
// each given by its name, label and attributes, and those that are set show as chips.
export function filters(page, query, main, others = []) {
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = address(page, valuesOf(event.target));
  };
  const onchange = (event) => event.target.matches("select") && event.target.form.requestSubmit();
  const chip = ([name, label = name]) => query[name] && el("a", { class: "chip", href: address(page, { ...query, [name]: "", skip: "", before: "" }), title: "Remove this filter" },
    dim(label), " ", el("b", {}, oneLine(query[name])), el("span", { "aria-hidden": true }, " ×"));
  return el("div", { class: "filters", key: "filters" }, el("form", { onsubmit, onchange, key: JSON.stringify(query) }, main,
    others.length > 0 && el("details", { class: "menu" }, el("summary", { class: "button" }, "Filter"),
      el("div", { class: "panel" }, others.map(([name, label = name, attributes]) => field(label, name, query[name], attributes)), el("button", { class: "primary" }, "Apply"))),
    others.map(chip), others.length > 0 && Object.keys(query).length > 0 && link(page, {}, "Clear")));
}

export const search = (query, placeholder) =>
  el("input", { type: "search", class: "search", name: "text", value: query.text, placeholder, "aria-label": "Search", autocomplete: "off" });

// A column is its heading, its class, and what it shows of a row. On a phone each row becomes a block, unless the
// table is of the kind `figures`.
export function table(columns, rows, keyOf, kind = "rows") {
  const cell = (row) => ([, kind, show]) => el("td", { class: kind }, show(row));
  return el("table", { class: kind },
    el("thead", {}, el("tr", {}, columns.map(([name, kind]) => el("th", { class: kind, scope: "col" }, name)))),
    el("tbody", {}, rows.map((row) => el("tr", { key: keyOf(row) }, columns.map(cell(row))))));
}

// A column has a `title`, and `parts`, each a class and a size.
export function chart(description, columns, axis) {
  const tallest = Math.max(...columns.map(({ parts }) => parts.reduce((sum, [, size]) => sum + size, 0)), 1e-9);
  const column = ({ title, parts }) => el("div", { title }, parts.map(([kind, size]) => size > 0 && el("div", { class: kind, style: `height: ${(100 * size) / tallest}%` })));
  return [el("div", { class: "chart", role: "img", "aria-label": description }, columns.map(column)),
    el("div", { class: "axis dim" }, axis.map((label) => el("span", {}, label)))];
}

// Each argument by its name, whole.
export function values(object, marks = []) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const pair = ([name, value]) => [el("dt", {}, visible(name)), el("dd", {}, block(marked(text(value), marks)))];
  return el("dl", { class: "values" }, Object.entries(object).map(pair));
}

function marked(text, marks) {
  const pieces = [...marks, "[SECRET]"].sort((one, other) => other.length - one.length);
  const pattern = new RegExp(`(${pieces.map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`);
  const parts = text.split(pattern);
  return parts.length > 2_000 ? visible(text) : parts.map((part, index) => (index % 2 ? el("mark", {}, visible(part)) : visible(part)));
}

export function hitTag({ rule, mode, verdict, waived }) {
  const aside = waived ? " · waived" : mode === "shadow" ? ` · ${verdict} in shadow` : verdict === "allow" ? " · rewrote" : "";
  return [tag(aside ? "quiet" : verdict, rule + aside), " "];
}

export function decisionTable(rows, withSession) {
  const action = (row) => [
    el(row.event ? "a" : "span", { class: "action", href: row.event && address("decision", { session: row.session, event: row.event, offset: row.offset }) },
      oneLine(row.action)),
    row.reason && el("div", { class: "dim reason" }, prose(row.reason)),
  ];
  const who = (row) => [
    el("div", { class: "cut" }, visible([row.agent, row.user].filter(Boolean).join(" · "))),
    el("div", { class: "cut small" }, row.session && link("session", { session: row.session }, row.session)),
  ];
  return table([
    ["Verdict", "narrow", (row) => tag(row.verdict)],
    ["Action", "wide", action],
    ...(withSession ? [["Who", "who", who]] : []),
    ["Rules", "rules", (row) => [row.hits.map(hitTag), row.overrides.map((id) => [tag("quiet", id), " "])]],
    ["Time", "narrow dim last", (row) => moment(row.time)],
  ], rows, (row) => `${row.id}`);
}

// Asks before something is done. `act` gets the form's values. It may return words to show, or throw them.
export function ask(title, content, verb, kind, act) {
  const dialog = document.querySelector("dialog");
  const said = el("p", { role: "alert", class: "said" });
  const opened = performance.now();
  const close = button("Cancel", () => dialog.close());
  const go = el("button", { class: kind }, verb);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (go.ariaDisabled === "true" || performance.now() - opened < SETTLING) return;
    go.ariaDisabled = "true";
    go.classList.add("working");
    try {
      const words = await act(valuesOf(event.target));
      if (!words) return dialog.close();
      patch(Object.assign(said, { className: "said" }), prose(words));
      close.textContent = "Close";
      close.focus();
    } catch (error) {
      patch(Object.assign(said, { className: "said deny" }), prose(error.message));
      go.ariaDisabled = "false";
    } finally {
      go.classList.remove("working");
    }
  };
  const actions = el("div", { class: "actions" }, close, go);
  dialog.replaceChildren(el("form", { onsubmit }, el("h2", { id: "dialog-title" }, title), content, actions, said));
  dialog.showModal();
}

// Not scrolled away, and not under the header or a dialog.
export function isInView(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}

export const chordHint = () => el("span", { class: "dim keys chord" }, "Click, or press Ctrl+Enter.");

// A button of the class `answers` answers a call. Prose holds tabs, spaces and line ends, so none of those presses
// one, or submits its form. Ctrl+Enter or ⌘+Enter does, while the button is in view.
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    const { target, key } = event;
    const isField = target.matches("input") && key === "Enter" && target.type !== "file";
    const answers = isField ? target.form?.querySelector(".answers") : ["Enter", " "].includes(key) && target.closest(".answers");
    if (!answers) return;
    event.preventDefault();
    const isChord = type === "keydown" && key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat;
    if (isChord && (!isField || answers.type === "submit") && isInView(answers)) answers.click();
  }, true);
}

// Milliseconds after something has appeared or moved, in which a press cannot have been aimed at it.
export const SETTLING = 400;
