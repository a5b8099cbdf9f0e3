import { ApiError, callApi, getErrorMessage, tabStorage } from "./api-client.ts";
import { h, replaceChildren } from "./dom.ts";
import { showShell } from "./shell.ts";
import { showSignIn } from "./sign-in.ts";

const INVALID_TOKEN_MESSAGE = "The admin token is incorrect.";

let session = new AbortController();

function signOut(errorMessage = ""): void {
  session.abort();
  tabStorage.set("token", "");
  showSignIn(signIn, errorMessage);
}

/** Returns an error message, or undefined on success. */
async function signIn(token: string): Promise<string | undefined> {
  // The Authorization header can contain only printable ASCII.
  if (!/^[ -~]+$/.test(token)) return INVALID_TOKEN_MESSAGE;
  tabStorage.set("token", token);
  try {
    const status = await callApi("GET /api/status", {});
    session.abort();
    session = new AbortController();
    showShell(status, { signal: session.signal, signOut });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) return getErrorMessage(error);
    tabStorage.set("token", "");
    return INVALID_TOKEN_MESSAGE;
  }
}

/** Reads `#token=…`, which browsers never send to a server, and removes it from the URL. */
function extractTokenFromUrl(): string | undefined {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token === null) return undefined;
  history.replaceState(null, "", "#/");
  return token;
}

async function startConsole(token: string | null): Promise<void> {
  session.abort();
  replaceChildren(document.body, h("p", { class: "loading", role: "status" }, "Loading…"));
  const errorMessage = token ? await signIn(token) : "";
  if (errorMessage !== undefined) showSignIn(signIn, errorMessage);
}

addEventListener("hashchange", () => {
  const token = extractTokenFromUrl();
  if (token !== undefined) startConsole(token);
});
await startConsole(extractTokenFromUrl() ?? tabStorage.get("token"));
