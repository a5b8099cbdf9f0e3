/** A string always becomes a text node, never HTML. Falsy values are omitted. */
export type Child = Node | string | false | null | undefined | readonly Child[];

type Attributes = Readonly<Record<string, string | boolean | undefined | ((event: Event) => unknown)>>;

function toNodes(child: Child): Node[] {
  if (!child) return [];
  if (typeof child === "string") return [document.createTextNode(child)];
  return child instanceof Node ? [child] : child.flatMap(toNodes);
}

/** Creates an element, as in hyperscript. An attribute such as `onclick` becomes an event listener. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (typeof value === "string") element.setAttribute(name, value);
  }
  for (const node of toNodes(children)) element.append(node);
  return element;
}

export function createDiv(className: string, ...children: Child[]): HTMLElement {
  return h("div", { class: className }, children);
}

export function replaceChildren(parent: Element, ...children: Child[]): void {
  parent.replaceChildren();
  for (const node of toNodes(children)) parent.append(node);
}

const getNodeKey = (node: Node): string =>
  node instanceof HTMLElement ? `${node.nodeName}.${node.dataset.key ?? ""}` : node.nodeName;

/**
 * Like `replaceChildren`, but reuses nodes, which preserves the focus, the selection and open `<details>`.
 * A reused node keeps its old listeners, so a node with listeners needs a `data-key` that identifies their target.
 */
export function patchChildren(parent: Element, ...children: Child[]): void {
  const existingByKey = Map.groupBy([...parent.childNodes], getNodeKey);
  const pairs = toNodes(children).map(
    (next) => [next, existingByKey.get(getNodeKey(next))?.shift()] as const,
  );
  for (const unused of [...existingByKey.values()].flat()) unused.remove();
  let cursor = parent.firstChild;
  for (const [next, existing] of pairs) {
    if (existing) patchNode(existing, next);
    if (existing === cursor) cursor = existing.nextSibling;
    else parent.insertBefore(existing ?? next, cursor);
  }
}

function patchNode(existing: Node, next: Node): void {
  if (existing.isEqualNode(next)) return;
  if (!(existing instanceof Element && next instanceof Element)) {
    existing.nodeValue = next.nodeValue;
    return;
  }
  for (const name of existing.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) existing.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) if (name !== "open") existing.setAttribute(name, value);
  patchChildren(existing, [...next.childNodes]);
}
