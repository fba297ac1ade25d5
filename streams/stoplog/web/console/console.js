// Chooses the page from the address, and keeps it fresh.

import { pages } from "./pages.js";
import { api, el, empty } from "./parts.js";

const main = document.querySelector("main");
let visit = 0;

function askForToken(message) {
  const token = el("input", { type: "password", placeholder: "Token", ariaLabel: "Token", size: 60, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", token.value.trim());
    open();
  };
  main.replaceChildren(el("p", {}, message), el("form", { onsubmit }, token, el("button", {}, "Sign in")));
}

async function open() {
  const mine = ++visit;
  const [name, search] = location.hash.slice(1).split("?");
  const page = Object.hasOwn(pages, name) ? pages[name] : pages.held;
  const query = Object.fromEntries(new URLSearchParams(search));
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = pages[tab.hash.slice(1)] === page ? "page" : null;
  const content = el("div", {});
  main.replaceChildren(page.controls?.(query) ?? "", content);
  let shown;
  while (mine === visit) {
    try {
      const [status, data] = await Promise.all([api("status"), page.load(query)]);
      Object.assign(document.querySelector("#count"), { textContent: status.held, hidden: !status.held });
      document.title = status.held ? `(${status.held}) stoplog` : "stoplog";
      document.querySelector("#behind").textContent = status.behind ? `May be behind: ${status.behind}` : "";
      if (JSON.stringify(data) !== shown && !page.isBusy?.()) {
        shown = JSON.stringify(data);
        content.replaceChildren(el("div", {}, [page.show(data, query, status.roles)].flat(4)));
      }
    } catch (error) {
      if (mine === visit && (error.status === 401 || error.status === 403)) {
        return askForToken(sessionStorage.getItem("token") ? error.message : "Sign in with an approver's or administrator's token.");
      }
      if (error.status) content.replaceChildren(empty((shown = error.message)));
      else document.querySelector("#behind").textContent = "The server does not answer.";
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

// `stoplog console` signs its user in. A fragment is never sent to a server, and it is kept out of the history.
if (location.hash.startsWith("#token=")) {
  sessionStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", "/");
}
addEventListener("hashchange", open);
open();
