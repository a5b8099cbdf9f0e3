import { renderField, renderForm } from "./controls.ts";
import { createDiv, h, replaceChildren } from "./dom.ts";

/** Replaces the page on success. Otherwise returns an error message. */
type SignIn = (token: string) => Promise<string | undefined>;

export function showSignIn(signIn: SignIn, errorMessage: string): void {
  const tokenInput = h("input", { type: "password", autocomplete: "current-password", required: true });
  const errorElement = h("p", { class: "error-text", role: "alert" }, errorMessage);
  const submitToken = async (): Promise<void> => {
    replaceChildren(errorElement);
    replaceChildren(errorElement, await signIn(tokenInput.value.trim()));
    tokenInput.select();
  };
  const form = renderForm(
    "panel stack",
    submitToken,
    // Password managers need a user name to store a password.
    h("input", { autocomplete: "username", value: "admin", hidden: true }),
    renderField("Admin token", tokenInput),
    errorElement,
    h("button", { class: "button primary" }, "Sign in"),
  );
  const help = createDiv(
    "stack compact muted small",
    h("p", {}, "The token is the value of ", h("code", {}, "admin_token"), " in the configuration."),
    h("p", {}, "If that key is not set, alertyG stores a token in ", h("code", {}, "data_dir"), ":"),
    h("pre", { class: "code" }, "cat data/admin-token"),
    h("p", {}, "Your browser stores the token for this tab only."),
  );
  document.title = "Sign in · alertyG";
  const title = h("h1", { class: "brand" }, "alertyG");
  replaceChildren(document.body, h("main", { class: "sign-in stack" }, title, form, help));
  tokenInput.focus();
}
