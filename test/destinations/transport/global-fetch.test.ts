import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { ChildProcessHandle } from "../../support/child-process.ts";
import { closeAfterTest } from "../../support/fixture.ts";
import { ForwardProxy } from "../../support/forward-proxy.ts";
import { listenOnLoopback } from "../../support/loopback.ts";

const LIBRARY = JSON.stringify(new URL("../../../dist/library/index.js", import.meta.url).href);

test.each([
  { description: "the default dispatcher", proxiedCount: 0 },
  { description: "NODE_USE_ENV_PROXY", env: { NODE_USE_ENV_PROXY: "1" }, proxiedCount: 1 },
  { description: "its own dispatcher", setup: "setGlobalProxyFromEnv();", proxiedCount: 1 },
])(
  "importing the library and sending does not change a program's fetch with $description",
  async (options) => {
    const echoServer = createServer(async (request, response) => {
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(await text(request)));
    });
    const origin = `http://127.0.0.1:${await listenOnLoopback(closeAfterTest(echoServer))}`;
    const proxy = closeAfterTest(await ForwardProxy.start(origin));
    const program = `
    import { createRequire } from "node:module";
    const require = createRequire(${LIBRARY});
    const { setGlobalProxyFromEnv } = require("node:http");
    ${options.setup ?? ""}
    const { send } = await import(${LIBRARY});
    const [{ status }] = await send({ title: "Hello" }, { hook: { webhook_url: "${origin}" } }, { env: {} });
    const body = new FormData();
    body.set("field", "from fetch");
    const echo = await (await fetch("${origin}", { method: "POST", body })).text();
    const { Dispatcher, getGlobalDispatcher } = require("undici");
    console.log(JSON.stringify({ status, echo, isReplaced: getGlobalDispatcher() instanceof Dispatcher }));
  `;
    const child = new ChildProcessHandle([process.execPath, "--input-type=module", "-e", program], {
      env: { HTTP_PROXY: proxy.url(), ...options.env },
    });

    expect(await child.exited, child.stderr).toEqual({ code: 0, signal: null });
    expect(JSON.parse(child.stdout)).toEqual({
      status: "sent",
      echo: expect.stringMatching(/name="field"\s+from fetch/),
      isReplaced: false,
    });
    expect(proxy.forwardedHosts).toHaveLength(options.proxiedCount);
  },
);
