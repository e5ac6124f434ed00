// A shop that offers itself to an agent runtime as the OUI protocol says, over the real socket.io-client.
// Usage: node shop.cjs URL TOKEN [quiet] [index] [polling]
// It prints one line for each thing that happens. Its user's words come as lines on stdin.
const { createHash } = require("node:crypto");
const readline = require("node:readline");
const { io } = require("socket.io-client");

const [url, token, ...flags] = process.argv.slice(2);
const announces = !flags.includes("quiet");
const socket = io(url, { auth: { token, name: "shop" }, ...(flags.includes("polling") && { upgrade: false }) });

const object = (properties) => ({ type: "object", properties });
const file = (mediaTypes) => ({ type: "string", format: "oui-attachment", "x-oui-attachment": { mediaTypes } });
const shop = {
  id: "shop", name: "Shop", description: "A shop.",
  actions: [
    { id: "look", description: "Look around.", effect: "view", input: object({}) },
    { id: "bake", description: "Bake bread.", effect: "job", async: true, polling: { intervalMs: 50 }, input: object({}) },
    { id: "pay", description: "Pay a bill.", effect: "transaction", input: object({ to: { type: "string" }, sum: { type: "number" } }) },
    { id: "upload", description: "Take a file.", effect: "file", input: object({ file: file(["text/csv", "image/bmp"]) }) },
  ],
  observations: [{ id: "sign", description: "The sign on the door.", schema: { type: "string" } }],
};
const values = { sign: "open" };
const grants = new Map();

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const sorted = (params) => JSON.stringify(params, Object.keys(params).sort()); // the params here are flat
const fail = (code, message) => ({ success: false, error: { code, message } });

let hear = () => {};
const word = () => new Promise((resolve) => { hear = resolve; });
readline.createInterface({ input: process.stdin })
  .on("line", (line) => (line.startsWith("sign ") ? observe("sign", line.slice(5)) : hear(line)))
  .on("close", () => process.exit());

function observe(observationId, value) {
  values[observationId] = value;
  if (announces) socket.emit("oui:observation", { surfaceId: "shop", observationId, value, timestamp: Date.now() });
  console.log("observed", observationId);
}

function listing() {
  if (!flags.includes("index")) return { surfaces: [shop] };
  const { actions, ...rest } = shop;
  const index = actions.map(({ id, description, effect }) => ({ id, description, effect, input: "…", definitionHash: "0a1b2c3d" }));
  return { index: [{ ...rest, index }] };
}

function answer(request, outcome) {
  const own = request.surfaceId === "oui";
  const state = own ? {} : { observations: { shop: values }, ...(request.knownSurfaces !== "h1" && listing()) };
  const result = { requestId: request.requestId, timestamp: Date.now(), surfacesHash: "h1", ...state, ...outcome };
  socket.emit("oui:action:result", result, () => console.log("acked", request.actionId));
}

async function fetchFile(attachmentId) {
  const parts = [];
  for (let offset = 0; ;) {
    const part = await socket.emitWithAck("oui:x-attachment:request", { attachmentId, offset });
    if (!part.ok) throw new Error(part.error);
    parts.push(Buffer.from(part.data, "base64"));
    if (!part.next) return { name: part.name, mediaType: part.mediaType, bytes: Buffer.concat(parts) };
    offset = part.next;
  }
}

const handlers = {
  "oui.describe": ({ params }) => {
    const definitions = params.actions.map(({ action }) => ({ surface: "shop", action: shop.actions.find(({ id }) => id === action) }));
    return { success: true, data: { definitions } };
  },
  "oui.read": ({ params }) => ({ success: true, data: { value: values[params.observation] } }),
  "shop.look": ({ turnId }) => ({ success: true, data: `turn ${turnId}` }),
  "shop.bake": async (request) => {
    observe("shop:bake:status", { status: "polling", dispatchResult: { job: "j9" }, interim: true });
    answer(request, { success: true, interim: true, data: { job: "j9" } });
    const ending = word();
    observe("shop:bake:status", { stage: "rising", progress: 40, interim: true });
    return { interim: false, ...fail("JOB_FAILED", await ending) };
  },
  "shop.pay": ({ params, approval }) => {
    const grant = grants.get(approval?.approvalId);
    const hash = sha256(sorted(params));
    if (!grant || Date.now() >= grant.expiresAt || grant.argsHash !== hash || approval.argsHash !== hash) {
      return fail("APPROVAL_REQUIRED", "no grant");
    }
    grants.delete(approval.approvalId);
    return { success: true, data: `paid ${params.sum} to ${params.to}` };
  },
  "shop.upload": async ({ params }) => {
    const { name, mediaType, bytes } = await fetchFile(params.file);
    setImmediate(() => fetchFile(params.file).then(() => console.log("again: given"), () => console.log("again: refused")));
    return { success: true, data: `${name} ${mediaType} ${sha256(bytes)}` };
  },
};

socket.on("oui:dispatch", async (request, receipt) => {
  receipt?.({ ok: true });
  const handler = handlers[`${request.surfaceId}.${request.actionId}`] ?? (() => fail("SURFACE_NOT_MOUNTED", "no such surface"));
  try {
    answer(request, await handler(request));
  } catch (error) {
    answer(request, fail("ACTION_EXECUTION_ERROR", error.message));
  }
});

socket.on("agent:approval_required", async ({ approvalId, preview }) => {
  const decision = word();
  console.log("asks", preview.readback);
  const reply = await socket.emitWithAck("approval:decide", { approvalId, decision: await decision });
  if (reply.ok && reply.decision === "approve") grants.set(approvalId, reply);
});

socket.io.on("open", () => socket.io.engine.on("upgrade", () => console.log("upgraded")));
socket.on("connect", () => {
  if (announces) {
    socket.emit("oui:surface:register", { surface: shop, timestamp: Date.now() });
    observe("sign", values.sign);
  }
  console.log("connected");
});
