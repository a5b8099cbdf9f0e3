import type { Socket } from "node:net";

/**
 * Calls back with each HTTP/1.1 message on a socket, as Latin-1 text. Node's HTTP stack uses about
 * as much CPU per request as the systems under test, and would compete with them on a small machine.
 */
export function readMessages(socket: Socket, onMessage: (head: string, body: string) => void): void {
  let pending = "";
  socket.setNoDelay().on("data", (chunk) => {
    pending += chunk.toString("latin1");
    for (let headEnd = pending.indexOf("\r\n\r\n"); headEnd >= 0; headEnd = pending.indexOf("\r\n\r\n")) {
      const head = pending.slice(0, headEnd);
      const length = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
      if (length === undefined) return void socket.destroy(new Error(`No Content-Length in:\n${head}`));
      const end = headEnd + 4 + Number(length);
      if (pending.length < end) return;
      const body = pending.slice(headEnd + 4, end);
      pending = pending.slice(end);
      onMessage(head, body);
    }
  });
}
