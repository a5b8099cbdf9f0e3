import { getErrorMessage } from "./api-client.ts";
import { type Child, createDiv, h } from "./dom.ts";
import type { Shell } from "./view.ts";

const runningActionKeys = new Set<string>();

export function renderField(label: string, control: HTMLElement, hint?: Child): HTMLElement {
  const hintElement = hint && h("span", { class: "muted small" }, hint);
  return h("label", { class: "field" }, h("span", {}, label), control, hintElement);
}

type Options = Iterable<readonly [value: string, text: string]>;

export function renderOptions(options: Options, selectedValue: string): HTMLElement[] {
  return [...options].map(([value, text]) => h("option", { value, selected: value === selectedValue }, text));
}

export function renderSelect(name: string, options: Options, selectedValue = ""): HTMLSelectElement {
  return h("select", { id: name, name }, renderOptions(options, selectedValue));
}

/** Attributes for a field that contains labels or code, which a mobile keyboard must not correct. */
export const NO_AUTOCORRECT = {
  autocomplete: "off",
  autocapitalize: "off",
  autocorrect: "off",
  spellcheck: "false",
};

export function renderForm(className: string, submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    submit();
  };
  return h("form", { class: className, onsubmit }, children);
}

export interface ButtonAction {
  readonly text: string;
  /** The accessible name. */
  readonly label: string;
  /** Uniquely identifies the action and its target. The default is `label`. */
  readonly key?: string;
  readonly style?: "primary" | "subtle";
  run(): Promise<void>;
}

/** Ignores clicks while `run` is pending. Uses `aria-disabled`, because `disabled` would remove the focus. */
export function renderActionButton(action: ButtonAction, shell: Shell): HTMLElement {
  const { text, label, key = label, style = "", run } = action;
  const onclick = async (): Promise<void> => {
    if (runningActionKeys.has(key)) return;
    runningActionKeys.add(key);
    button.ariaDisabled = "true";
    await run().catch((error: unknown) => shell.showToast(getErrorMessage(error), "error"));
    runningActionKeys.delete(key);
    button.ariaDisabled = null;
    await shell.refresh();
    if (document.activeElement === document.body)
      document.querySelector("main")?.focus({ preventScroll: true });
  };
  const attributes = { class: `button ${style}`, "data-key": key, "aria-label": label, onclick };
  const button = h("button", { ...attributes, "aria-disabled": runningActionKeys.has(key) && "true" }, text);
  return button;
}

/** Confirms an irreversible action. Escape and the initially focused button both cancel. */
export function showConfirmDialog(title: string, description: string, verb: string): Promise<boolean> {
  const renderButton = (value: string, className: string): HTMLElement =>
    h("button", { class: className, onclick: () => dialog.close(value) }, value);
  const buttons = [renderButton("Cancel", "button"), renderButton(verb, "button danger")];
  const dialog = h(
    "dialog",
    { class: "panel stack", "aria-labelledby": "dialog-title" },
    h("h2", { id: "dialog-title" }, title),
    h("p", { class: "muted" }, description),
    createDiv("row justify-end", buttons),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    });
  });
}
