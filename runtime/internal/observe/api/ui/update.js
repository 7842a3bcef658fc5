// Redraws in place, so that the focus, a selection and the scroll positions outlast a refresh.
// An old element stands in for a new one, so listeners belong on a container.

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * Gives parent these children. An element with a data-key is matched by it, and any other node by its place.
 * @param {Element} parent
 * @param {...(Node | string)} children
 */
export function update(parent, ...children) {
  updateAround(selectedRange(), parent, children);
}

/** Asking for the selection lays the page out, so it is done once for an update, and not for each node. */
export function selectedRange() {
  const selection = getSelection();
  return selection === null || selection.isCollapsed ? null : selection.getRangeAt(0);
}

/**
 * @param {Range | null} selected
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
function updateAround(selected, parent, children) {
  const old = [...parent.childNodes];
  const keyed = new Map(old.map((node) => [keyOf(node), node]));
  const unkeyed = old.filter((node) => keyOf(node) === null).values();
  const wanted = children.map((child) => {
    const fresh = typeof child === "string" ? new Text(child) : child;
    const key = keyOf(fresh);
    const match = key === null ? unkeyed.next().value : keyed.get(key);
    keyed.delete(key);
    if (match?.nodeName !== fresh.nodeName) return fresh;
    patch(selected, match, fresh);
    return match;
  });
  arrange(selected, parent, wanted);
}

/**
 * Moving a node takes the focus or the selection from it, so the others move around such a one.
 * @param {Range | null} selected
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function arrange(selected, parent, wanted) {
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) {
    if (!kept.has(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    const mustStay = node !== next && node.parentNode === parent && (node.contains(document.activeElement) || selected?.intersectsNode(node));
    while (mustStay && next && next !== node) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Range | null} selected
 * @param {Node} old
 * @param {Node} fresh
 */
function patch(selected, old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Element && fresh instanceof Element) {
    copyAttributes(old, fresh);
    updateAround(selected, old, [...fresh.childNodes]);
  } else if (!selected?.intersectsNode(old)) {
    old.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    // The reader opens and closes details.
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name === "open" || old.getAttribute(name) === value) continue;
    // The content security policy refuses a style that is set as an attribute.
    if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
    else old.setAttribute(name, value);
  }
}
