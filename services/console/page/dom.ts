type Value = string | number | boolean | undefined;

/** Attributes, and handlers such as `onclick`. Another `key` means another element; an `li` keeps its own as it moves. */
export type Props = Record<string, Value | ((event: never) => void)>;

export interface Tag {
  name: string;
  props: Props;
  children: Child[];
}

/** A string only ever becomes a text node. `false` and `undefined` hold a place, so that their siblings stay put. */
export type Child = Tag | string | false | undefined;

const SVG_TAGS = new Set(['svg', 'path']);
const drawn = new WeakMap<Node, Tag>();

/** `h('p.note', {}, 'text')` describes `<p class="note">text</p>`. */
export function h(selector: string, props: Props = {}, ...children: Child[]): Tag {
  const [name = '', ...classes] = selector.split('.');
  return { name, props: { class: classes.join(' ') || undefined, ...props }, children };
}

function setProp(element: HTMLElement, name: string, value: Props[string]): void {
  if (name === 'key') return;
  if (name.startsWith('on') || name === 'value') Reflect.set(element, name, value);
  // The Content-Security-Policy forbids style attributes, but not this.
  else if (name.startsWith('--')) element.style.setProperty(name, String(value ?? ''));
  else if (value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, String(value));
}

function create(child: Child): Node {
  if (typeof child !== 'object') return document.createTextNode('');
  return SVG_TAGS.has(child.name)
    ? document.createElementNS('http://www.w3.org/2000/svg', child.name)
    : document.createElement(child.name);
}

function update(node: Node, child: Child): void {
  if (typeof child !== 'object') {
    if (node.nodeValue !== (child || '')) node.nodeValue = child || '';
    return;
  }
  const before = drawn.get(node)?.props ?? {};
  drawn.set(node, child);
  for (const name of Object.keys({ ...before, ...child.props }))
    if (before[name] !== child.props[name]) setProp(node as HTMLElement, name, child.props[name]);
  render(node, child.children);
}

function fits(node: Node, child: Child): boolean {
  const [was, is] = [drawn.get(node), typeof child === 'object' ? child : undefined];
  return was?.name === is?.name && was?.props.key === is?.props.key;
}

function nodeFor(parent: Node, index: number, child: Child): Node {
  const present = parent.childNodes[index];
  if (present && fits(present, child)) return present;
  if (typeof child === 'object' && child.name === 'li' && child.props.key !== undefined) {
    const moved = [...parent.childNodes].slice(index).find((node) => fits(node, child));
    return parent.insertBefore(moved ?? create(child), present ?? null);
  }
  const fresh = create(child);
  if (present) present.replaceWith(fresh);
  else parent.appendChild(fresh);
  return fresh;
}

/** Changes only what differs, so that focus, scrolling and selected text survive each refresh. */
export function render(parent: Node, children: Child[]): void {
  for (const [index, child] of children.entries()) update(nodeFor(parent, index, child), child);
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}
