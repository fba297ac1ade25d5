// Chooses the page from the address, and keeps it fresh.
//
// A page is a function of its query and of `redraw`. It gives `load`, which is called every second unless the page is
// `still`, and `show`, whose elements are patched into place.

import { api, token } from "./api.js";
import { decision } from "./decision.js";
import { decisions, session } from "./decisions.js";
import { el, patch } from "./dom.js";
import { held } from "./held.js";
import { overrides } from "./overrides.js";
import { button, card, counted, dim, empty, field, heading, link, oneLine, prose, visible } from "./parts.js";
import { points } from "./points.js";
import { policy } from "./policy.js";
import { forgetKey, keyName } from "./signing.js";
import { spend } from "./spend.js";

const pages = { held, decisions, session, decision, spend, overrides, policy, points };
const tabs = { session: "decisions", decision: "decisions" };
const [main, strip, who, count] = ["main", "#strip", "#who", "#count"].map((name) => document.querySelector(name));
let visit = 0, reader;

// Nothing that one person opened or chose is left for the next.
function forgetReader() {
  forgetKey();
  const dialog = document.querySelector("dialog");
  dialog.close();
  dialog.replaceChildren();
}

function signIn(message) {
  visit++;
  token.forget();
  forgetReader();
  showStatus(null, "Not signed in.");
  const onsubmit = (event) => {
    event.preventDefault();
    try {
      token.set(event.target.token.value);
      open();
    } catch (error) {
      signIn(error.message);
    }
  };
  patch(main, el("div", { class: "sign-in", key: "sign-in" }, card(null, heading("Sign in"),
    el("form", { onsubmit }, field("Token", "token", "", { type: "password", required: true }), el("button", { class: "primary" }, "Sign in")),
    el("p", { role: "alert", class: message ? "said deny" : "dim" }, prose(message ?? "Open the link that the server printed when it started, or paste a token that an administrator made for you with `stoplog token`.")))));
}

function signOut() {
  token.forget();
  forgetReader();
  open();
}

// The strip always has its height, so that nothing moves when it has something to say.
function showStatus(status, trouble) {
  if (status && status.name !== reader) { // behind a sign-in proxy, the reader can change with no sign-out here
    forgetReader();
    reader = status.name;
  }
  const halts = status?.halts ?? [];
  const said = [
    halts.length > 0 && [el("b", {}, "Halted: "), link("overrides", {}, oneLine(halts.length > 1 ? counted(halts.length, "halt") : `${halts[0].about} — ${halts[0].reason}`)), " "],
    trouble ?? (status.behind && `This page may be behind: ${status.behind}`),
    status?.refusal && link("policy", {}, " The saved policy was refused."),
  ].filter(Boolean);
  strip.className = halts.length ? "deny" : said.length ? "ask" : "";
  patch(strip, el("div", {}, said.length ? said : "Up to date. No halt is in force."));
  document.querySelector('nav a[href="#points"]').hidden = !status?.points;
  count.textContent = status?.held ? Math.min(status.held, 999) : "";
  document.title = status?.held ? `(${status.held}) stoplog` : "stoplog";
  const rights = status && [status.roles.join(", ") || "no role", status.workspaces?.join(", ")].filter(Boolean).join(" in ");
  const key = keyName && button("Drop key", () => { forgetKey(); showStatus(status, trouble); }, { key: "key", title: `Your answers are signed with ${keyName}` });
  patch(who, status && el("span", { class: "cut" }, el("b", {}, visible(status.name ?? "")), " ", dim(rights)), key, token.get() && button("Sign out", signOut));
}

async function open() {
  // A link that signs in. A fragment is never sent to a server, and it is kept out of the history.
  if (location.hash.startsWith("#token=")) {
    const secret = location.hash.slice("#token=".length);
    history.replaceState(null, "", location.pathname);
    forgetReader();
    try {
      token.set(secret);
    } catch (error) {
      return signIn(error.message);
    }
  }
  const mine = ++visit;
  const [written, search] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(pages, written) ? written : "held";
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${tabs[name] ?? name}` ? "page" : null;
  document.querySelector("dialog").close();
  let status, data, failure;
  const redraw = () => mine === visit && patch(main, el("div", { key: name },
    data ? page.show(data, { ...status, behind: failure ?? status.behind }) : [heading("Please wait"), empty(prose(failure ?? "Loading…"))]));
  const page = pages[name](Object.fromEntries(new URLSearchParams(search)), redraw);
  const slow = setTimeout(redraw, 300);
  while (mine === visit) {
    try {
      status = await api("status");
      if (mine === visit) showStatus(status);
      if (!data || !page.still) data = await page.load(status);
      failure = undefined;
    } catch (error) {
      if (mine !== visit) break;
      if (error.status === 401) return signIn(token.get() ? "That token is not accepted. It may have expired, or been revoked. Ask for a new one." : undefined);
      if (error.status < 500) return refused(error, name);
      failure = error.message;
      showStatus(status, failure);
    } finally {
      clearTimeout(slow);
    }
    redraw();
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

function refused(error, name) {
  visit++;
  const title = { 403: "Not for this token", 404: "Not found" }[error.status] ?? "That cannot be shown";
  const back = error.status === 400 && !tabs[name] ? link(name, {}, "Clear the filters") : link("decisions", {}, "See the decisions");
  patch(main, el("div", { key: "refused" }, heading(title), empty(prose(error.message), " ", back)));
}

addEventListener("hashchange", open);
open();
