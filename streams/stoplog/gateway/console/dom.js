// Text from events only ever becomes a text node: nothing here parses HTML.

// `key` is what the element is of, and `on…` are listeners. All else are attributes.
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), { listeners: {} });
  for (const [name, value] of Object.entries(properties)) {
    if (name === "key") element.key = value;
    else if (name === "style") element.style.cssText = value;
    else if (name.startsWith("on")) element[name] = element.listeners[name] = value;
    else if (value || value === 0) element.setAttribute(name, value === true && !name.startsWith("aria") ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

const nodes = (children) =>
  children.flat(Infinity).filter((child) => child || child === 0).map((child) => (child instanceof Node ? child : new Text(child)));

// Makes the parent's children like these. What is there already stays, with its focus, its selection and its typing.
export function patch(parent, ...children) {
  const wanted = nodes(children);
  const before = [...parent.childNodes];
  const keyed = new Map(before.filter((node) => node.key).map((node) => [node.key, node]));
  const loose = before.filter((node) => !node.key);
  const kept = wanted.map((next) => {
    const old = next.key ? keyed.get(next.key) : loose[0]?.nodeName === next.nodeName && loose.shift();
    return old && old.nodeName === next.nodeName ? update(old, next) : next;
  });
  const staying = new Set(kept);
  for (const node of before) if (!staying.has(node)) node.remove();
  kept.forEach((node, index) => parent.childNodes[index] === node || parent.insertBefore(node, parent.childNodes[index] ?? null));
}

function update(old, next) {
  if (old instanceof Text) {
    if (old.data !== next.data) old.data = next.data;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    if (name === "style") old.style.cssText = next.style.cssText;
    else if (name === "open") continue; // the reader's choice
    else if (!next.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== next.getAttribute(name)) old.setAttribute(name, next.getAttribute(name));
  }
  for (const name of Object.keys({ ...old.listeners, ...next.listeners })) old[name] = next.listeners[name] ?? null;
  old.listeners = next.listeners;
  if (old.type === "checkbox" && next.listeners.onchange) old.checked = next.checked;
  patch(old, [...next.childNodes]);
  return old;
}
