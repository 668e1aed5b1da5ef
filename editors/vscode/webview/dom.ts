type Child = Node | string | false | undefined;

/** Builds an element. Strings become text nodes, so they are never markup. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className = "",
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
) {
  const element = document.createElement(tag);
  Object.assign(element, className ? { className } : {}, properties);
  fill(element, ...children);
  return element;
}

export const div = (className: string, ...children: Child[]) => h("div", className, {}, ...children);
export const span = (className: string, ...children: Child[]) => h("span", className, {}, ...children);
export const icon = (name: string) => h("i", `codicon codicon-${name}`, { ariaHidden: "true" });
export const spinner = () => icon("loading codicon-modifier-spin");

export const button = (className: string, onclick: () => unknown, ...children: Child[]) =>
  h("button", className, { onclick }, ...children);

export const iconButton = (name: string, title: string, onclick: () => unknown) =>
  h("button", "icon", { title, ariaLabel: title, onclick }, icon(name));

export function fill(element: Element, ...children: Child[]) {
  element.replaceChildren(...children.filter((child): child is Node | string => !!child));
}

/** Redraws a panel, and leaves the keyboard on the button that had it. */
export function redraw(element: Element, ...children: Child[]) {
  const name = (control: Element) => control.ariaLabel ?? control.textContent;
  const focused = document.hasFocus() && element.contains(document.activeElement) && document.activeElement;
  fill(element, ...children);
  if (focused)
    [...element.querySelectorAll("button")].find((control) => name(control) === name(focused))?.focus();
}
