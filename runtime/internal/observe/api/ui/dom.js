// Every element is made here, and text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Makes a bar of [tone, share] parts. */
export function bar(...parts) {
  return html("div", "bar", ...parts.map(([tone, share]) => {
    const part = html("i", tone);
    part.style.width = `${100 * Math.max(share, 0)}%`;
    return part;
  }));
}

/** Leaves unchanged content alone, so that a selection or the focus lasts. */
export function update(parent, ...children) {
  const old = parent.childNodes;
  if (old.length !== children.length || children.some((child, i) => !child.isEqualNode(old[i]))) parent.replaceChildren(...children);
}
