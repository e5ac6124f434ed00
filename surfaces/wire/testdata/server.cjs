// An agent runtime on the real socket.io. It prints its port, and uses the counter of whoever connects.
const assert = require("node:assert/strict");
const http = require("node:http");
const { Server } = require("socket.io");

const web = http.createServer();
const io = new Server(web, { pingInterval: 20 });
const next = (socket, event) => new Promise((resolve) => socket.once(event, (...args) => resolve(args)));
io.use((socket, go) => go(socket.handshake.auth.token === process.argv[2] ? undefined : new Error("who are you?")));

async function bump() {
  const [socket] = await next(io, "connection");
  assert.equal((await next(socket, "oui:surface:register"))[0].surface.id, "counter");
  await next(socket.conn, "heartbeat");
  const answer = next(socket, "oui:action:result");
  const request = { requestId: "r1", surfaceId: "counter", actionId: "bump", turnId: "t1" };
  assert.deepEqual(await socket.emitWithAck("oui:dispatch", request), { ok: true });
  const [result, ack] = await answer;
  assert.equal(result.data, 1);
  assert.deepEqual(result.observations, { counter: { count: 1 } });
  ack({ ok: true, kept: true });
  socket.disconnect(true);
}

web.listen(0, "127.0.0.1", () => console.log(web.address().port));
// The second time is after a reconnect, and must not count again.
bump().then(bump).then(() => process.exit(0), (error) => { console.error(error); process.exit(1); });
