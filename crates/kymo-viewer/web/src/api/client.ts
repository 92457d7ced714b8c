import { decodePicture, type Picture } from "./picture";
import type {
  MessageInfo,
  MessagesRequest,
  PictureRequest,
  StatsPage,
  StatsRequest,
  Status,
  TrackInfo,
  ZoneInfo,
  ZoneRequest,
} from "./types";

/** A stalled tunnel never fails by itself, so the cheapest request is given up after this long. */
const STATUS_TIMEOUT_MS = 15_000;

async function ask(name: string, request?: object, signal?: AbortSignal): Promise<Response> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`api/${name}`, { ...(request && post), signal }).catch(() => {
    throw new Error("kymo does not answer. Trying again…");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function askJson<Reply>(...question: Parameters<typeof ask>): Promise<Reply> {
  return (await ask(...question)).json();
}

/** Everything that the page can ask the server. */
export const api = {
  status: () => askJson<Status>("status", undefined, AbortSignal.timeout(STATUS_TIMEOUT_MS)),
  tracks: () => askJson<TrackInfo[]>("tracks"),
  zone: (request: ZoneRequest) => askJson<ZoneInfo | null>("zone", request),
  messages: (request: MessagesRequest) => askJson<MessageInfo[]>("messages", request),
  stats: (request: StatsRequest) => askJson<StatsPage>("stats", request),
  picture: async (request: PictureRequest): Promise<Picture> =>
    decodePicture(request, await (await ask("picture", request)).arrayBuffer()),
};
