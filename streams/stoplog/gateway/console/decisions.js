// Lists of decisions: all of them, and one session's.

import { api } from "./api.js";
import { el } from "./dom.js";
import { amount, button, card, choice, decisionTable, dim, empty, facts, filters, heading, link, search, table, tag, visible, when } from "./parts.js";
import { ANSWERS, STOPS } from "./records.js";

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

  // It always takes up its room, so that nothing moves when it appears.
  offer() {
    const newest = this.latest.decisions, shown = new Set(this.rows.map((row) => row.id));
    const fresh = newest.filter((row) => !shown.has(row.id)).length;
    const take = () => { [this.rows, this.isAll] = [newest, false]; this.redraw(); };
    return button(`Show ${fresh}${fresh === PAGE ? "+" : ""} new`, take, { kind: fresh ? "primary fresh" : "fresh absent", off: !fresh });
  }

  show(page, withSession, behind) {
    const { oldest } = this.latest;
    const older = async () => {
      const more = await api("decisions", { ...this.query, before: this.rows.at(-1).id }).catch(() => null);
      if (more) [this.rows, this.isAll] = [[...this.rows, ...more.decisions], more.decisions.length < PAGE];
      this.redraw();
    };
    return [
      el("div", { key: "rows" }, this.rows.length ? card(null, decisionTable(this.rows, withSession))
        : empty(behind ? "The decisions are not known just now. This page keeps trying." : "No decision matches.")),
      el("p", { key: "older", class: "actions" },
        this.rows.length >= PAGE && !this.isAll && [button("Show older", older), link(page, { ...this.query, before: this.rows.at(-1).id }, "Open the next page")],
        oldest && dim(`The index reaches back to ${when(oldest)}.`)),
    ];
  }
}

function countTable({ by, ...query }, { counts }) {
  const inShadow = (row) => ["deny", "ask"].map((verdict) => row[`shadow_${verdict}`] > 0 && [tag("quiet", `${amount(row[`shadow_${verdict}`])} ${verdict} in shadow`), " "]);
  return el("div", { key: "counts" }, counts.length ? card(null, table([
    [by, "whole", (row) => (row.name ? link("decisions", { ...query, [by]: row.name }, row.name) : dim(`No ${by} named`))],
    ...STOPS,
    ...(by === "rule" ? [...ANSWERS, ["In shadow", "rules", inShadow]] : [["Decisions", "narrow number last", (row) => amount(row.total)]]),
  ], counts, (row) => ` ${row.name}`)) : empty("No decision matches."));
}

export function decisions(query, redraw) {
  const listing = new Listing(query, redraw);
  return {
    every: query.by ? 5 : 1,
    load: () => (query.by ? api("decisions/counts", { ...query, limit: 1_000 }) : listing.load()),
    show: (found, { behind }) => [
      heading("Decisions", !query.by && listing.offer()),
      filters("decisions", query, [search(query, "Search events and reasons"),
        choice("Verdict", "verdict", query.verdict, [["", "any"], ["allow"], ["ask"], ["deny"]]),
        choice("Count by", "by", query.by, [["", "nothing"], ["project"], ["rule"], ["agent"], ["user"], ["tool"], ["workspace"], ["session"]])],
      [["rule"], ["agent"], ["user"], ["tool"], ["workspace"], ["project"], ["session"],
        ["since", "since (UTC)", { placeholder: "today, or 2h" }], ["until", "until (UTC)"]]),
      query.by ? countTable(query, found) : listing.show("decisions", true, behind),
    ],
  };
}

export function session(query, redraw) {
  const listing = new Listing(query, redraw);
  return {
    load: async () => (await Promise.all([api("session", { session: query.session }), listing.load()]))[0],
    show(about, { behind }) {
      return [
        heading(visible(about.session), listing.offer()),
        facts([...Object.entries(about.subject), ["spent", `${amount(about.usd, "usd")}${about.unpriced ? " and unpriced usage" : ""}`], ["tokens", amount(about.tokens)]]),
        listing.show("session", false, behind),
        about.memory.length > 0 && card("Remembered", table([
          ["Memory", "", (entry) => visible(`${entry.memory}(${entry.key ?? ""})`)],
          ["Value", "wide", (entry) => el("code", {}, visible(JSON.stringify(entry.value)))],
        ], about.memory, (entry) => JSON.stringify([entry.memory, entry.key]))),
      ];
    },
  };
}
