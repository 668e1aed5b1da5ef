import { ROLES, type Status } from "../src/protocol";
import { div, fill, h, span } from "./dom";

const parts = ROLES.map((role) => ({ role, element: span(`part-${role}`) }));
const bar = h(
  "div",
  "bar",
  { role: "meter", ariaLabel: "Context window" },
  ...parts.map(({ element }) => element),
);
const label = span("label");
const legend = div("legend");
export const contextBar = h(
  "details",
  "context",
  { hidden: true },
  h("summary", "", { title: "What fills the context window" }, bar, label),
  legend,
);

export function drawContext(context: Status["context"] | undefined) {
  contextBar.hidden = !context?.label;
  if (!context) return;
  const used = ROLES.reduce((sum, role) => sum + context[role], 0);
  const whole = Math.max(context.window, used, 1);
  for (const { role, element } of parts) {
    element.hidden = !context[role];
    element.style.width = `${(100 * context[role]) / whole}%`;
  }
  bar.ariaValueNow = String(Math.round((100 * used) / whole));
  bar.ariaValueText = label.textContent = context.label;
  fill(
    legend,
    ...ROLES.map((role) => span("", span(`dot part-${role}`), `${role} ${context[role].toLocaleString()}`)),
  );
}
