import { fill, h } from "./dom";
import { call } from "./host";

/** Completes the `@…` before the cursor with what the server offers. */
export class Mentions {
  readonly element = h("ul", "mentions", { id: "mentions", role: "listbox", hidden: true });
  private options: string[] = [];
  private chosen = 0;

  constructor(private readonly box: HTMLTextAreaElement) {
    box.setAttribute("aria-controls", this.element.id);
    box.addEventListener("input", () => void this.complete());
    for (const type of ["blur", "click"]) box.addEventListener(type, () => this.show([]));
  }

  /** True if the key was for the list. */
  press({ key }: KeyboardEvent) {
    const { length } = this.options;
    if (!length || !this.prefix()) return false;
    if (key === "ArrowDown") this.show(this.options, (this.chosen + 1) % length);
    else if (key === "ArrowUp") this.show(this.options, (this.chosen + length - 1) % length);
    else if (key === "Enter" || key === "Tab") this.insert(this.options[this.chosen]!);
    else if (key === "Escape") this.show([]);
    else return false;
    return true;
  }

  private prefix() {
    return /(?<!\S)@\S*$/.exec(this.box.value.slice(0, this.box.selectionStart))?.[0];
  }

  private async complete() {
    const prefix = this.prefix();
    const reply = prefix ? await call<string[]>("draftline.complete", { prefix }) : undefined;
    if (prefix === this.prefix()) this.show(reply?.result ?? []);
  }

  private insert(option: string) {
    const end = this.box.selectionStart;
    this.box.setRangeText(
      option.endsWith("/") ? option : `${option} `,
      end - (this.prefix()?.length ?? 0),
      end,
      "end",
    );
    this.box.dispatchEvent(new Event("input"));
  }

  private show(options: string[], chosen = 0) {
    this.options = options;
    this.chosen = chosen;
    const rows = options.map((option, index) => {
      const onmousedown = (event: Event) => {
        event.preventDefault(); // Keeps the cursor in the box.
        this.insert(option);
      };
      return h(
        "li",
        "",
        { id: `mention-${index}`, role: "option", ariaSelected: String(index === chosen), onmousedown },
        option,
      );
    });
    fill(this.element, ...rows);
    this.element.hidden = !rows.length;
    this.box.setAttribute("aria-activedescendant", rows[chosen]?.id ?? "");
    rows[chosen]?.scrollIntoView({ block: "nearest" });
  }
}
