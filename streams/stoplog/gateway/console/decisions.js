// Lists of decisions: all of them, and one session's.

import { api } from "./api.js";
import { el } from "./dom.js";
import { amount, button, card, choice, decisionTable, dim, empty, field, filters, heading, link, table, visible, when } from "./parts.js";

const PAGE = 100;

// Like the queue, a list takes in new rows only when it is asked to.
class Listing {
  rows = null;

  constructor(query, redraw) {
    Object.assign(this, { query, redraw });
  }

  async load() {
    this.latest = await api("decisions", this.query);
    if (!this.rows?.length) this.rows = this.latest.decisions;
    return this.latest;
  }

  show(page, withSession, behind) {
    const { decisions: newest, oldest } = this.latest;
    const shown = new Set(this.rows.map((row) => row.id));
    const fresh = newest.filter((row) => !shown.has(row.id)).length;
    const take = () => { [this.rows, this.isAll] = [newest, false]; this.redraw(); };
    const older = async () => {
      const more = await api("decisions", { ...this.query, before: this.rows.at(-1).id }).catch(() => null);
      if (more) [this.rows, this.isAll] = [[...this.rows, ...more.decisions], more.decisions.length < PAGE];
      this.redraw();
    };
    return [
      el("div", { class: "toolbar", key: "toolbar" },
        button(fresh ? `Show ${fresh}${fresh === PAGE ? "+" : ""} new` : "Nothing new", take, { kind: fresh ? "primary" : "", off: !fresh })),
      el("div", { key: "rows" }, this.rows.length ? card(null, decisionTable(this.rows, withSession))
        : empty(behind ? "The decisions are not known just now. This page keeps trying." : "No decision matches.")),
      el("p", { key: "older", class: "actions" },
        this.rows.length >= PAGE && !this.isAll && [button("Show older", older), link(page, { ...this.query, until: justAfter(this.rows.at(-1).time) }, "Open the page that starts here")],
        oldest && dim(`The index reaches back to ${when(oldest)} UTC.`)),
    ];
  }
}

const justAfter = (time) => new Date(Date.parse(time) + 1).toISOString();

export function decisions(query, redraw) {
  const listing = new Listing(query, redraw);
  return {
    load: () => listing.load(),
    show: (_, { behind }) => [
      heading("Decisions"),
      filters("decisions", query, field("Search", "text", query.text),
        choice("Verdict", "verdict", query.verdict, [["", "any"], ["allow"], ["ask"], ["deny"]]),
        ["rule", "agent", "user", "tool", "workspace", "session"].map((name) => field(name, name, query[name])),
        field("Since", "since", query.since, { placeholder: "2h, or a date" }), field("Until", "until", query.until)),
      listing.show("decisions", true, behind),
    ],
  };
}

export function session(query, redraw) {
  const listing = new Listing(query, redraw);
  return {
    load: async () => (await Promise.all([api("session", { session: query.session }), listing.load()]))[0],
    show(about, { behind }) {
      const subject = Object.entries(about.subject).filter(([, value]) => value).map((entry) => entry.join(" "));
      const spent = [`${amount(about.usd, "usd")}${about.unpriced ? " and unpriced usage" : ""}`, `${amount(about.tokens)} tokens`];
      return [
        heading(visible(about.session)),
        el("p", { class: "dim" }, visible([...subject, ...spent].join(" · "))),
        listing.show("session", false, behind),
        about.memory.length > 0 && card("Remembered", table([
          ["Memory", "", (entry) => visible(`${entry.memory}(${entry.key ?? ""})`)],
          ["Value", "wide", (entry) => el("code", {}, visible(JSON.stringify(entry.value)))],
        ], about.memory, (entry) => JSON.stringify([entry.memory, entry.key]))),
      ];
    },
  };
}
