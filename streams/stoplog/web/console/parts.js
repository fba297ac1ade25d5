// Text from events only ever becomes a text node: nothing here parses HTML.

export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

export async function api(route, query = {}, body = undefined) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`api/v2/${route}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  // A long number keeps its digits, so that an approver sees the argument that will run.
  const exact = (_, value, parsed) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(parsed.source) : value;
  const answer = JSON.parse(await response.text(), exact);
  if (!response.ok) throw Object.assign(new Error(answer.error.message), { status: response.status });
  return answer;
}

let hiding;
export function notice(kind, text) {
  const box = Object.assign(document.querySelector("#notice"), { className: kind, textContent: text, hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => (box.hidden = true), 8000);
}

// Invisible and direction characters could make a command look like another.
export const visible = (text) =>
  text.replace(/[^\P{C}\n\t]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
export const tag = (kind, text = kind) => el("span", { className: `tag ${kind}` }, text);
export const dim = (text) => el("span", { className: "dim" }, text);
export const empty = (text) => el("p", { className: "empty" }, text);
export const when = (time) => (time ?? "").slice(0, 19).replace("T", " ");
export const link = (page, query, text) => el("a", { href: `#${page}?${new URLSearchParams(query)}` }, visible(text));
export const amount = (value, unit) =>
  value.toLocaleString("en", unit === "usd" ? { style: "currency", currency: "USD" } : {});

// A column is its heading, its class, and what it shows of a row.
export function table(columns, rows) {
  const heading = el("tr", {}, columns.map(([name, className]) => el("th", { className }, name)));
  const line = (row) => el("tr", {}, columns.map(([, className, show]) => el("td", { className }, show(row))));
  return el("table", {}, heading, rows.map(line));
}

export function decisionTable(rows, withSession) {
  const hit = ({ rule, mode, verdict }) =>
    el("div", {}, tag(mode === "shadow" ? mode : verdict, mode === "shadow" ? `${rule}: ${verdict} in shadow` : rule));
  const action = (row) => [el("code", {}, row.action), row.reason && el("div", { className: "dim" }, visible(row.reason))];
  return table([
    ["Time (UTC)", "narrow", (row) => dim(when(row.time))],
    withSession
      ? ["Session", "narrow", (row) => link("session", { session: row.session }, row.session)]
      : ["Seq", "narrow", (row) => row.seq],
    ["Verdict", "narrow", (row) => tag(row.verdict)],
    ["Action", "", action],
    ["Rules", "narrow", (row) => row.hits.map(hit)],
  ], rows);
}
