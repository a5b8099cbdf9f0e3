import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { useBrowser } from "../support/browser.ts";
import { createFiringAlert, createPayload } from "../support/payloads.ts";
import { getButton, startConsole } from "./fixture.ts";

const openTab = useBrowser();
const getTextarea = (page, name) => page.getByRole("textbox", { name, exact: true });
const getPreview = (page) => page.getByRole("region", { name: "Preview" });

test("the preview updates while typing, locates errors, and renders a real notification", async (context) => {
  const page = await openTab(context);
  const templates = { header: "Configured: {{ .Status }}" };
  const { alertyg, chat, openView } = await startConsole(page, "", { templates });
  await alertyg.postAndExpectAccepted(createPayload(createFiringAlert("RealOne", { instance: "web-9" })));
  await openView("templates");
  const preview = getPreview(page);
  await preview.getByRole("article").getByText("Configured: firing").waitFor();
  expect(await preview.innerText()).toContain("may look different in Google Chat");

  await getTextarea(page, "message").fill("On <b>{{ .CommonLabels.instance }}</b>");
  await preview.locator("b", { hasText: "db-1" }).waitFor();
  await page.getByLabel("Notification").selectOption("1");
  await preview.locator("b", { hasText: "web-9" }).waitFor();

  await getTextarea(page, "message").fill("one\n{{ undefinedFunction }}");
  await getButton(page, "message, line 2").click();
  expect(await page.evaluate(() => document.activeElement.selectionStart)).toBe("one\n{{ ".length);

  await page.reload();
  expect(await getTextarea(page, "message").inputValue()).toBe("one\n{{ undefinedFunction }}");
  await getButton(page, "Revert").click();
  await preview.getByRole("article").getByText("instance=web-9").waitFor();

  await getButton(page, "Insert an example").click();
  await page.getByLabel("Render as").selectOption("digest");
  await preview.getByRole("article").getByText("RealOne is firing (1)").waitFor();
  await chat.waitForMessage("Configured: firing");
  expect(chat.messages).toHaveLength(1);
});

test("the generated TOML contains exactly the typed template", async (context) => {
  const page = await openTab(context);
  await startConsole(page, "templates");
  for (const message of [
    '{{ printf "%s\\n" .Status }}\n',
    "\nit's",
    "a ''' b",
    "ends in '",
    "bell \u0007 \u007f",
  ]) {
    await getTextarea(page, "message").fill(message);
    expect(parse(await page.locator(".select-all").textContent())).toEqual({ templates: { message } });
  }
});

test("each service's preview renders its markup and preserves the alert's text", async (context) => {
  const page = await openTab(context);
  const chatTypes = ["slack", "teams", "discord"];
  const routes = Object.fromEntries(
    [...chatTypes, "webhook"].map((type) => [type, { type, webhook_url: "stdout:" }]),
  );
  const email = { type: "email", host: "127.0.0.1", from: "a@example.com", to: ["b@example.com"] };
  const tables = { destinations: { email } };
  const { alertyg, openView } = await startConsole(page, "", { routes, tables });
  const description = "a < b && <b>c</b> &lt; (d) #1 up_time";
  const annotations = { summary: "Disk is full", description, runbook_url: "https://example.com/?a=1&b=2" };
  await alertyg.postAndExpectAccepted(
    createPayload(createFiringAlert("DiskFull", { channel: "webhook" }, { annotations })),
  );

  const message = getPreview(page).locator(".chat-preview");
  for (const destination of [...chatTypes, "email"]) {
    await openView("");
    await message.waitFor({ state: "detached" });
    await openView(`templates?id=1&destination=${destination}`);
    const messageText = (await message.innerText()).replaceAll("\u200b", "");
    expect(messageText, destination).toContain(description);
    expect(messageText, destination).not.toMatch(/mrkdwn|TextRun|doctype|\*|-#/);
    expect(await message.locator(`a[href="${annotations.runbook_url}"]`).count(), destination).toBe(1);
    if (destination !== "email") expect(await message.locator("b").allInnerTexts()).toContain("Disk is full");
  }
  await openView("templates?id=1&destination=webhook");
  expect(await getPreview(page).locator("dt:text-is('description') + dd").first().innerText()).toBe(
    description,
  );
});

test("a destination type without a preview gets a display name and a tree of its fields", async (context) => {
  const page = await openTab(context);
  const { openView } = await startConsole(page);
  await page.route("**/api/templates", async (route) => {
    const json = await (await route.fetch()).json();
    json.destinations[0].type = "future_chat";
    await route.fulfill({ json });
  });
  await openView("templates");
  await getPreview(page).locator("dt:text-is('cardsV2')").waitFor();
  expect(await page.getByLabel("Destination").innerText()).toBe("devops (Future Chat)");
});
