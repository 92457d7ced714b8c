// One timed request. With Node's `fetch`, every thirtieth would include 20 ms of its own.

import { once } from "node:events";
import { request } from "node:http";

/** The newest reply in a body, which is JSON or lines of `api/work.rs`'s steps. The last line may be cut. */
function replyIn(body, type) {
  if (type === "application/octet-stream") return;
  if (type === "application/json") return JSON.parse(body);
  const steps = String(body).split("\n").slice(0, -1);
  const { done, failed, part } = JSON.parse(steps.at(-1) ?? "{}");
  if (failed) throw new Error(failed);
  return done ?? part?.reply;
}

/** Posts `question`, or gets if it is undefined, and hangs up after `mostMs`. Then `lastMs` is undefined. */
export async function timed(url, route, question, mostMs = 600_000) {
  const post = question !== undefined && { method: "POST", headers: { "content-type": "application/json" } };
  const [began, signal, chunks] = [performance.now(), AbortSignal.timeout(mostMs), []];
  let [firstMs, lastMs, type, bytes, partBytes] = [undefined, undefined, undefined, 0, 0];
  try {
    const sent = request(`${url}api/${route}`, { ...post, signal }).end(JSON.stringify(question));
    const [response] = await once(sent, "response");
    if (response.statusCode !== 200) throw new Error(`${route}: status ${response.statusCode}`);
    type = response.headers["content-type"];
    for await (const chunk of response) {
      firstMs ??= performance.now() - began;
      chunks.push(chunk);
      partBytes += chunk.length;
      bytes = Math.max(bytes, partBytes);
      if (!type && chunk.at(-1) === 10) partBytes = 0;
    }
    lastMs = performance.now() - began;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return { firstMs: firstMs ?? lastMs, lastMs, bytes, reply: () => replyIn(Buffer.concat(chunks), type) };
}
