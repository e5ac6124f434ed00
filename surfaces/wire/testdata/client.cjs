// Uses the server's counter and offers it a lamp, through the real socket.io-client.
const assert = require("node:assert/strict");
const { io } = require("socket.io-client");

const [url, token] = process.argv.slice(2);
const dial = (options) => io(url, { transports: ["websocket"], reconnection: false, forceNew: true, ...options });
const next = (socket, event) => new Promise((resolve) => socket.once(event, (...args) => resolve(args)));

async function main() {
  assert.match((await next(dial({ auth: { token: "wrong" } }), "connect_error"))[0].message, /token/);
  const byHeader = dial({ extraHeaders: { Authorization: `Bearer ${token}` } });
  await next(byHeader, "connect");
  byHeader.close();

  const socket = dial({ auth: { token, name: "node" } });
  assert.equal((await next(socket, "oui:surface:register"))[0].surface.id, "counter");
  let answer = next(socket, "oui:action:result");
  const request = { requestId: "r1", surfaceId: "counter", actionId: "who", params: {}, timestamp: Date.now() };
  assert.deepEqual(await socket.emitWithAck("oui:dispatch", request), { ok: true });
  let [result, ack] = await answer;
  assert.equal(result.data, "ws/node");
  answer = next(socket, "oui:action:result");
  ack({ ok: false, error: "too large" });
  [result, ack] = await answer;
  assert.deepEqual(result.delivery, { trimmed: true, reason: "too large", omitted: ["surfaces"] });
  ack({ ok: true });
  assert.equal((await socket.emitWithAck("oui:dispatch", { requestId: "" })).ok, false);

  const dispatch = next(socket, "oui:dispatch");
  socket.emit("oui:surface:register", { surface: { id: "lamp", actions: [{ id: "flip" }], observations: [{ id: "state" }] } });
  socket.emit("oui:observation", { surfaceId: "lamp", observationId: "state", value: "dark 🌑", timestamp: Date.now() });
  const [asked, receipt] = await dispatch;
  receipt({ ok: true });
  const kept = await socket.emitWithAck("oui:action:result", { requestId: asked.requestId, success: true, data: asked.params });
  assert.deepEqual(kept, { ok: true });
  socket.close();
}

main().catch((error) => { console.error(error); process.exit(1); });
