import { decodePicture, type Picture } from "./picture";
import type * as Api from "./types";

/** A stalled tunnel never fails by itself, so the cheapest request is given up after this long. */
const STATUS_TIMEOUT_MS = 15_000;

async function ask(name: string, request?: object, options?: RequestInit): Promise<Response> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`api/${name}`, { ...(request && post), ...options }).catch(() => {
    throw new Error("kymo does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function askJson<Reply>(...question: Parameters<typeof ask>): Promise<Reply> {
  return (await ask(...question)).json();
}

async function image(request: Api.ImageRequest): Promise<ImageData | undefined> {
  const bytes = await (await ask("image", request)).arrayBuffer();
  if (bytes.byteLength === 0) return;
  return new ImageData(new Uint8ClampedArray(bytes, 4), new DataView(bytes).getUint32(0, true));
}

/** Everything that the page can ask the server. */
export const api = {
  status: () => askJson<Api.Status>("status", undefined, { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) }),
  tracks: () => askJson<Api.TrackInfo[]>("tracks"),
  embedded: () => askJson<Api.EmbeddedCode>("embedded"),
  item: (request: Api.ItemRequest) => askJson<Api.Item | null>("item", request),
  messages: (request: Api.MessagesRequest) => askJson<Api.MessageInfo[]>("messages", request),
  place: (request: Api.PlaceRequest) => askJson<Api.ZonePlace | null>("place", request),
  stats: (request: Api.StatsRequest) => askJson<Api.StatsPage>("stats", request),
  picture: async (request: Api.PictureRequest): Promise<Picture> =>
    decodePicture(request, await (await ask("picture", request)).arrayBuffer()),
  image,
  setParameter: (change: Api.ParameterChange) => ask("parameter", change),
  sqlReference: () => askJson<Api.SqlReference>("sql/reference"),
  runSql: (request: Api.SqlRequest, signal: AbortSignal) => askJson<Api.SqlReply>("sql/run", request, { signal }),
  nextSql: (cursor: Api.SqlCursor, signal: AbortSignal) => askJson<Api.SqlReply>("sql/next", cursor, { signal }),
  /** It is sent even as the page goes away. */
  closeSql: (cursor: Api.SqlCursor) => ask("sql/close", cursor, { keepalive: true }),
};
