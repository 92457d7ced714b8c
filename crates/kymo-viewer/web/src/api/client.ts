import { decodePicture, type Picture } from "./picture";
import type * as Api from "./types";

/** A stalled tunnel never fails by itself, so the cheapest request is given up after this long. */
const STATUS_TIMEOUT_MS = 15_000;
const NO_CONTENT = 204;

/** The server could not be reached, which may pass. */
export class NoAnswer extends Error {
  override message = "kymo does not answer.";
}

/** Posts `request` as JSON, or gets if it is undefined. A refusal is thrown, with the server's words. */
export async function ask(name: string, request?: unknown, options?: RequestInit): Promise<Response> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`api/${name}`, { ...(request !== undefined && post), ...options }).catch(() => {
    throw new NoAnswer();
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Undefined while the server has no trace. */
async function status(): Promise<Api.Status | undefined> {
  const response = await ask("status", undefined, { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });
  return response.status === NO_CONTENT ? undefined : response.json();
}

async function askJson<Reply>(...question: Parameters<typeof ask>): Promise<Reply> {
  return (await ask(...question)).json();
}

async function image(request: Api.ImageRequest): Promise<ImageData | undefined> {
  const bytes = await (await ask("image", request)).arrayBuffer();
  if (bytes.byteLength === 0) return;
  return new ImageData(new Uint8ClampedArray(bytes, 4), new DataView(bytes).getUint32(0, true));
}

/** What the timeline and the SQL panel ask the server. Other panels use `answer.ts`. */
export const api = {
  status,
  open: (file: File, baseline: boolean) =>
    ask(`open?name=${encodeURIComponent(file.name)}&baseline=${baseline}`, undefined, { method: "POST", body: file }),
  tracks: () => askJson<Api.TrackInfo[]>("tracks"),
  item: (request: Api.ItemRequest) => askJson<Api.Item | null>("item", request),
  messages: (request: Api.MessagesRequest) => askJson<Api.MessageInfo[]>("messages", request),
  place: (request: Api.PlaceRequest) => askJson<Api.ZonePlace | null>("place", request),
  picture: async (request: Api.PictureRequest): Promise<Picture> =>
    decodePicture(request, await (await ask("picture", request)).arrayBuffer()),
  image,
  nearFrame: (request: Api.NearFrameRequest) => askJson<Api.NearFrame | null>("frames/near", request),
  notes: (change?: Api.NoteChange) => askJson<Api.UserNotes>("notes", change),
  sqlReference: () => askJson<Api.SqlReference>("sql/reference"),
  runSql: (request: Api.SqlRequest, signal: AbortSignal) => askJson<Api.SqlReply>("sql/run", request, { signal }),
  nextSql: (cursor: Api.SqlCursor, signal: AbortSignal) => askJson<Api.SqlReply>("sql/next", cursor, { signal }),
  /** It is sent even as the page goes away. */
  closeSql: (cursor: Api.SqlCursor) => ask("sql/close", cursor, { keepalive: true }),
};
