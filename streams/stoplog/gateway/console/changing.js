// The fields in which an approver changes a held call's arguments.

import { exact } from "./api.js";
import { el } from "./dom.js";
import { dim, visible } from "./parts.js";

const MASKED = /\[(SECRET|CREDIT_CARD|SSN|IBAN|EMAIL|PHONE)\]/;

// `read` gives all of the arguments. One whose field was not touched is given back exactly as it came.
export function argumentFields(args) {
  const fields = Object.entries(args).map(([name, value]) => {
    const isText = typeof value === "string";
    const text = isText ? value : JSON.stringify(value, null, 2);
    const readonly = isText && MASKED.test(text);
    const input = text.length > (innerWidth > 720 ? 60 : 28) || /[\r\n]/.test(text)
      ? el("textarea", { readonly, rows: Math.min(text.split("\n").length + Math.ceil(text.length / 60), 10), spellcheck: "false" }, text)
      : el("input", { readonly, value: text, autocomplete: "off", spellcheck: "false" });
    return { name, value, isText, readonly, input, first: input.value };
  });
  const valueOf = ({ name, value, isText, input, first }) => {
    try {
      return input.value === first ? value : isText ? input.value : JSON.parse(input.value, exact);
    } catch {
      throw new Error(`\`${name}\` is not text, so write it as JSON, such as 100, true or [1, 2].`);
    }
  };
  return {
    content: el("div", { class: "chosen changing" }, fields.map(({ name, readonly, input }) =>
      el("label", {}, el("span", {}, visible(name), readonly && dim(" holds a masked value, and cannot be changed")), input))),
    read() {
      if (fields.every(({ input, first }) => input.value === first)) throw new Error("Nothing is changed yet.");
      return Object.fromEntries(fields.map((each) => [each.name, valueOf(each)]));
    },
  };
}
