import { type Child, createDiv } from "../dom.ts";

export function renderParagraph(content: Child, className = ""): HTMLElement {
  return createDiv(`chat-paragraph ${className}`, content);
}

/** Renders `content` with a left border in the CSS colour `color`. */
export function renderAccentBar(color: string, ...content: Child[]): HTMLElement {
  const box = createDiv("chat-section chat-accent-bar", content);
  box.style.borderLeftColor = color;
  return box;
}

export function renderUnsupported(description: string): HTMLElement {
  return createDiv("chat-placeholder", `The preview does not support the ${description}.`);
}
