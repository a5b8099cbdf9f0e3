import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { listenOnLoopback } from "./loopback.ts";

/** Parses the first RESP command in `bytes`. Returns undefined if it is incomplete. */
function parseCommand(bytes: Buffer): { args: Buffer[]; rest: Buffer } | undefined {
  let offset = 0;
  const readLength = () => {
    const end = bytes.indexOf("\r\n", offset);
    const number = end === -1 ? Number.NaN : Number(bytes.toString("latin1", offset + 1, end));
    offset = end + 2;
    return number;
  };
  const args = [];
  for (let remainingCount = readLength(); remainingCount !== 0; remainingCount--) {
    const size = readLength();
    if (Number.isNaN(remainingCount) || !(offset + size + 2 <= bytes.length)) return undefined;
    args.push(bytes.subarray(offset, offset + size));
    offset += size + 2;
  }
  return { args, rest: bytes.subarray(offset) };
}

function translateCommand(args: Buffer[]): (Buffer | string)[] {
  const [name, key, path, document] = args.map(String);
  const createErrorCommand = (message: string) => [
    "EVAL",
    "return redis.error_reply(ARGV[1])",
    "0",
    `ERR ${message}`,
  ];
  if (!/^json\.[gs]et$/i.test(name)) return args;
  const isSet = /set/i.test(name);
  if (path !== "." || args.length !== (isSet ? 4 : 3))
    return createErrorCommand("the mock supports only the root path");
  if (!isSet) return ["GET", key];
  try {
    JSON.parse(document);
  } catch {
    return createErrorCommand("expected value");
  }
  return ["SET", key, document];
}

/** Mocks the JSON module: JSON.SET and JSON.GET are forwarded to a real Redis as SET and GET. */
export async function startRedisJsonProxy(redisPort: number) {
  const server = createServer({ noDelay: true }, (client) => {
    async function* translateStream(source) {
      let pending = Buffer.alloc(0);
      for await (const chunk of source) {
        pending = Buffer.concat([pending, chunk]);
        for (let next = parseCommand(pending); next; next = parseCommand(pending)) {
          pending = next.rest;
          const args = translateCommand(next.args);
          const parts = args.flatMap((arg) => [`$${Buffer.byteLength(arg)}\r\n`, arg, "\r\n"]);
          yield Buffer.concat([`*${args.length}\r\n`, ...parts].map((part) => Buffer.from(part)));
        }
      }
    }
    const redis = connect({ port: redisPort, host: "127.0.0.1", noDelay: true });
    pipeline(client, translateStream, redis, () => client.destroy());
    pipeline(redis, client, () => redis.destroy());
  });
  return { url: `redis://127.0.0.1:${await listenOnLoopback(server)}`, close: () => void server.close() };
}
