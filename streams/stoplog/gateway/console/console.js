// Chooses the page from the address, and keeps it fresh.
//
// A page is a function of its query and of `redraw`. It gives `load`, which is called every second unless the page is
// `still` or names another number of seconds as `every`, and `show`, whose elements are patched into place.

import { api, endSignIn, token } from "./api.js";
import { decision } from "./decision.js";
import { decisions, session } from "./decisions.js";
import { el, patch } from "./dom.js";
import { held } from "./held.js";
import { overrides } from "./overrides.js";
import { overview } from "./overview.js";
import { button, counted, dim, empty, field, heading, link, oneLine, prose, visible } from "./parts.js";
import { points } from "./points.js";
import { policy } from "./policy.js";
import { forgetKey, keyName } from "./signing.js";
import { spend } from "./spend.js";
import { trial } from "./trials.js";

const pages = { overview, held, decisions, session, decision, spend, overrides, policy, trial, points };
const tabs = { session: "decisions", decision: "decisions", trial: "policy" };
const [main, strip, who, count] = ["main", "#strip", "#who", "#count"].map((name) => document.querySelector(name));
const KEPT = 20;
const places = new Map(); // by entry of the browser's history: the page as its reader left it
let visit = 0, reader, erased, place, redraw;
history.scrollRestoration = "manual";

// Nothing that one person opened or chose is left for the next.
function forgetReader() {
  forgetKey();
  places.clear();
  const dialog = document.querySelector("dialog");
  dialog.close();
  dialog.replaceChildren();
}

// `through` is where the company's provider signs people in, if it does.
function signIn(message, through) {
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
      signIn(error.message, through);
    }
  };
  const form = el("form", { onsubmit }, field("Token", "token", "", { type: "password", required: true }), el("button", { class: through ? "" : "primary" }, "Sign in"));
  const advice = through ? "" : "Open the link that the server printed when it started, or paste a token that an administrator made for you with `stoplog token`.";
  patch(main, el("section", { class: "card sign-in", key: "sign-in" }, el("h1", {}, "Sign in"),
    el("p", { role: "alert", class: message ? "said deny" : "dim" }, prose(message ?? advice)),
    through ? [el("a", { class: "button primary", href: `${through}?${new URLSearchParams({ page: location.hash })}` }, "Sign in with your company account"),
      el("details", {}, el("summary", {}, "Use a token instead"), form)] : form));
}

async function signOut(status) {
  if (status.can_sign_out && !(await endSignIn())) return showStatus(status, "You are still signed in, because the server did not answer.");
  token.forget();
  forgetReader();
  reader = undefined;
  open();
}

// The strip always has its height, so that nothing moves when it has something to say.
function showStatus(status, trouble) {
  if (status && status.name !== reader) { // in another tab, or behind a proxy, the reader can change with no sign-out here
    if (reader !== undefined) forgetReader();
    reader = status.name;
  }
  document.body.classList.toggle("signed-out", !status && trouble === "Not signed in.");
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
  patch(who, status && el("span", { class: "cut" }, el("b", {}, visible(status.name ?? "")), " ", dim(rights)), key, (token.get() || status?.can_sign_out) && button("Sign out", () => signOut(status ?? {})));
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
  const name = Object.hasOwn(pages, written) ? written : await firstPage();
  if (mine !== visit) return;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${tabs[name] ?? name}` ? "page" : null;
  document.querySelector("dialog").close();
  const isSamePage = place?.name === name;
  const here = (place = placeOf(name, search));
  const { page, top } = here;
  let failure, loadedAt = -Infinity;
  redraw = () => mine === visit && patch(main, el("div", { key: name, class: name },
    here.data ? page.show(here.data, { ...here.status, behind: failure ?? here.status.behind }) : [heading("Please wait"), empty(prose(failure ?? "Loading…"))]));
  if (here.data) redraw();
  if (here.data || !isSamePage) scrollTo(0, top);
  const slow = setTimeout(() => redraw(), 300);
  while (mine === visit) {
    try {
      const status = await api("status");
      if (mine !== visit) break;
      showStatus((here.status = status));
      if (!here.data) document.querySelector("nav").scrollLeft = name === "points" ? innerWidth : 0; // a phone has no room for that tab
      if (status.erased > (erased ??= status.erased)) return dropErased(status);
      if (!here.data || (!page.still && performance.now() - loadedAt > 1000 * ((page.every ?? 1) - 1))) {
        here.data = await page.load(status);
        loadedAt = performance.now();
      }
      failure = undefined;
    } catch (error) {
      if (mine !== visit) break;
      if (error.status === 401) return signIn(whyOut(), error.signIn);
      if (error.status < 500) return refused(error, name);
      failure = error.message;
      showStatus(here.status, failure);
    } finally {
      clearTimeout(slow);
    }
    if (mine === visit) redraw();
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

// The held calls if any wait, and otherwise the overview.
async function firstPage() {
  const status = await api("status").catch(() => null);
  return status?.held ? "held" : !status || status.roles.some((role) => role !== "runtime") ? "overview" : "decisions";
}

// Back and Forward return to the rows that were loaded, and to the same height. The queue is always read afresh.
function placeOf(name, search) {
  if (!history.state?.place) history.replaceState({ place: Math.random() }, "");
  const kept = places.get(history.state.place);
  if (kept?.name === name && kept.search === search) return kept;
  const made = { name, search, top: 0, page: pages[name](Object.fromEntries(new URLSearchParams(search)), () => redraw()) };
  if (name !== "held") places.set(history.state.place, made);
  if (places.size > KEPT) places.delete(places.keys().next().value);
  return made;
}

// Nothing that was on the page before an erasure is kept.
function dropErased(status) {
  erased = status.erased;
  places.clear();
  document.querySelector("dialog").replaceChildren();
  main.replaceChildren();
  open();
}

const whyOut = () => (token.get() ? "That token is not accepted. It may have expired, or been revoked. Ask for a new one."
  : reader === undefined ? undefined : "Your sign-in has ended. Sign in again to go on where you were.");

function refused(error, name) {
  visit++;
  const title = { 403: "You may not see this", 404: "Not found" }[error.status] ?? "That cannot be shown";
  const back = error.status === 400 && !tabs[name] ? link(name, {}, "Clear the filters") : name === "trial" ? link("policy", {}, "See the candidates") : link("decisions", {}, "See the decisions");
  patch(main, el("div", { key: "refused" }, heading(title), empty(prose(error.message), " ", back)));
}

addEventListener("hashchange", () => {
  if (place) place.top = scrollY;
  open();
});
open();
