// What the page would ask about a trace: each route, with the settings that make it work in different ways.

const SCREEN_TRACKS = 30;
const WINDOW = { offset: 0, limit: 200 };

/** The middle `share` of a span. */
function middle({ start, end }, share) {
  const margin = BigInt(Math.floor((Number(BigInt(end) - BigInt(start)) * (1 - share)) / 2));
  return { start: String(BigInt(start) + margin), end: String(BigInt(end) - margin) };
}

function* ofTimeline({ status, tracks, view }) {
  const [shown, track] = [tracks.slice(0, SCREEN_TRACKS), tracks[0]?.id ?? 0];
  const threads = shown.map(({ states }) => states).filter((key) => key !== null);
  const lanes = (kind, keys) => keys.map((key) => ({ kind, key, firstRow: 0, lastRow: 30 }));
  const ids = shown.map(({ id }) => id);
  const cpus = status.cpus.map(({ cpu }) => cpu);
  const plots = status.plots.slice(0, 4).map(({ id }) => id);
  const all = [
    ...["zones", "messages", "locks", "samples", "events"].map((kind) => lanes(kind, ids)),
    ...[lanes("states", threads), lanes("stays", cpus), lanes("usage", [0]), lanes("plots", plots)],
  ].flat();
  yield ["tracks"];
  yield ["notes"];
  for (const detail of ["quick", "full"]) yield ["picture", { span: view, columns: 1400, detail, lanes: all }, detail];
  yield ["item", { kind: "zones", key: track, row: 0, span: view }];
  yield ["messages", { track, span: view, limit: 50 }];
  yield ["arrows/view", { span: view, tracks: ids, threads }];
  yield ["arrows/item", { kind: "zones", key: track, row: 0, span: view }];
  yield ["search", { text: "e", span: view }];
  yield ["step", { among: { text: "no such text" }, from: { time: view.start }, backwards: false }];
}

function* ofFrames({ status, span, view }) {
  const set = status.frameSets[0]?.id;
  if (set === undefined) return;
  yield ["frames/times", { set, span, budgetNs: 16_666_667 }];
  yield ["frames/near", { set, time: view.start, backwards: false }];
  yield ["image", { set, frame: 1 }];
  yield ["zones/explain", { subject: { kind: "frames", set, number: null }, span }, "frames"];
}

async function* ofZones({ status, tracks, span, view }, ask) {
  const stats = { span, filter: "", thread: "", gpu: false, sort: "count", descending: true, ...WINDOW };
  const site = (await ask("zones/stats", { ...stats, span: null }))?.rows[0]?.site;
  if (site === undefined) return;
  const track = tracks.find(({ zoneLanes }) => zoneLanes.length > 0);
  yield ["zones/stats", stats];
  yield ["zones/stats", { ...stats, thread: track.name }, "one thread"];
  const scope = { site, span, thread: "", measure: "duration" };
  for (const measure of ["duration", "self", ...(status.cpus.length > 0 ? ["onCpu"] : [])]) {
    yield ["zones/histogram", { ...scope, measure }, measure];
  }
  for (const grouping of [null, "thread", "parent", "text", "stack"]) {
    yield ["zones/instances", { scope, between: null, grouping, group: null }, grouping];
  }
  yield ["zones/explain", { subject: { kind: "site", site }, span }, "site"];
  const zone = await ask("item", { kind: "zones", key: track.zoneLanes[0].track, row: 0, span: view });
  if (zone) {
    yield ["place", { zone: zone.id }];
    yield ["zones/details", { track: track.zoneLanes[0].track, depth: 0, span: zone.span }];
  }
  yield ["zones/compare", span];
  yield ["zones/compare/histograms", { subject: { kind: "zone", name: "", file: "", line: 0 }, span }];
  yield ["zones/compare/flame", { source: "zones", bottomUp: false, focus: [], span }];
}

function* ofTrees({ status: { zones, counts, cpus }, span }) {
  const { samples, allocations, lockWaits } = counts;
  for (const [source, count] of Object.entries({ zones, samples, allocations, waits: lockWaits + cpus.length })) {
    if (count === 0) continue;
    const scope = { source, span, thread: "" };
    yield ["zones/flame", { scope, bottomUp: false, focus: [] }, source];
    yield ["zones/flame", { scope, bottomUp: true, focus: [] }, `${source}, bottom-up`];
    yield ["zones/calls", { scope, filter: "", key: null, site: null }, source];
  }
}

async function* ofMemory({ status, span }, ask) {
  if (status.counts.allocations === 0) return;
  const memory = { span, measure: "allocated", pool: null };
  yield ["resources/memory", memory];
  const origin = (await ask("resources/memory", memory))?.origins[0];
  if (!origin) return;
  const blocks = { ...memory, pool: origin.pool, key: origin.key, lists: true };
  yield ["resources/blocks", blocks];
  const block = (await ask("resources/blocks", blocks))?.largest[0];
  if (block) yield ["resources/block", { address: block.address, time: block.allocated.time }];
}

async function* ofResources({ status: { counts, cpus, hasSql }, span }, ask) {
  for (const text of ["", "e"]) {
    const [list, note] = [{ span, track: null, text, ...WINDOW }, text && "filtered"];
    if (counts.messages > 0) yield ["resources/messages", { list, severity: 0 }, note];
    if (counts.events > 0) yield ["resources/events", { list, name: null, category: null }, note];
  }
  if (counts.events > 0) yield ["resources/event-kinds", span];
  if (counts.lockHolds > 0) yield ["resources/locks", span];
  if (cpus.length > 0) yield ["resources/cpu", span];
  if (counts.collections > 0) yield ["resources/collections", { span, pid: null }];
  yield ["resources/embedded", null];
  yield ["resources/parameters", null];
  yield ["resources/files", span];
  const file = (await ask("resources/files", span))?.files[0]?.file;
  if (file) yield ["resources/source", { span, file }];
  if (file && counts.samples > 0) yield ["resources/disassembly", { span, file, line: 1, address: null }];
  if (hasSql) yield* [["sql/reference"], ["sql/run", { sql: "SELECT * FROM zones" }]];
}

/** Gives each route, its request and a note. `ask` fetches what a request needs, such as a site. */
export async function* questions(ask, share) {
  const [status, tracks] = [await ask("status"), await ask("tracks")];
  yield ["status"];
  if (!status.span) return;
  const view = middle(status.span, share);
  const trace = { status, tracks, view, span: share < 1 ? view : null };
  for (const some of [ofTimeline, ofFrames, ofZones, ofTrees, ofMemory, ofResources]) yield* some(trace, ask);
}
