// Measures the timeline: its first paint and frame rate in Chromium, and the requests for its viewports.

import { launchChromium, SCREEN, serve } from "../browser/kymo.js";
import { timed } from "./request.js";

const REQUESTS = 500;
const MOTION_MS = 3000;
const NARROWEST_NS = 1000;

function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)];
}

function spread(milliseconds) {
  return [50, 99].map((rank) => `p${rank} ${percentile(milliseconds, rank / 100).toFixed(1)} ms`).join(", ");
}

function report(name, result) {
  console.log(`${name.padEnd(18)}${result}`);
}

/** The same numbers in every run, from 0 to 1. */
function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** Runs in the page: notes the time of the frame that follows the timeline's first picture. */
function noteFirstPaint() {
  const { fetch } = window;
  window.firstPaint = new Promise((done) => {
    window.fetch = async (url, options) => {
      const response = await fetch(url, options);
      if (options.body?.includes('"zones"')) {
        window.fetch = fetch;
        await response.clone().arrayBuffer();
        requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now())));
      }
      return response;
    };
  });
}

/** Runs in the page: holds each key in turn, and returns the intervals between paintings of the timeline. */
async function frameIntervals({ keys, totalMs }) {
  const context = document.querySelector(".timeline canvas").getContext("2d");
  const intervals = [];
  for (const code of keys) {
    let last;
    // Each painting begins with this call.
    context.setTransform = (...matrix) => {
      const now = document.timeline.currentTime;
      if (last) intervals.push(now - last);
      last = now;
      CanvasRenderingContext2D.prototype.setTransform.apply(context, matrix);
    };
    dispatchEvent(new KeyboardEvent("keydown", { code }));
    await new Promise((done) => setTimeout(done, totalMs / keys.length));
    dispatchEvent(new KeyboardEvent("keyup", { code }));
  }
  return intervals;
}

/** Returns the page's first request for the timeline, and so the lanes that a screen shows. */
async function measurePage(url) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: SCREEN });
    await page.addInitScript(noteFirstPaint);
    const asked = page.waitForRequest((request) => request.postData()?.includes('"zones"'));
    await page.goto(url);
    report("first paint", `${Math.round(await page.evaluate(() => window.firstPaint))} ms`);
    const move = (keys, totalMs) => page.evaluate(frameIntervals, { keys, totalMs });
    const reportMotion = (name, intervals) => {
      const fps = (1000 * intervals.length) / intervals.reduce((sum, interval) => sum + interval);
      report(name, `${fps.toFixed(1)} frames a second (${spread(intervals)})`);
    };
    reportMotion("zooming", await move(["KeyW", "KeyS"], 2 * MOTION_MS));
    await move(["KeyW"], MOTION_MS / 3);
    reportMotion("panning", await move(["KeyD", "KeyA"], 2 * MOTION_MS));
    return (await asked).postDataJSON();
  } finally {
    await browser.close();
  }
}

async function measureRequests(url, model, detail, random) {
  const { span } = await (await fetch(`${url}api/status`)).json();
  const length = Number(BigInt(span.end) - BigInt(span.start));
  const [times, sizes] = [[], []];
  while (times.length < REQUESTS) {
    const duration = length * Math.min(NARROWEST_NS / length, 1) ** random();
    const start = BigInt(span.start) + BigInt(Math.floor(random() * (length - duration)));
    const viewport = { start: String(start), end: String(start + BigInt(Math.floor(duration))) };
    const { lastMs, bytes } = await timed(url, "picture", { ...model, span: viewport, detail });
    times.push(lastMs);
    sizes.push(bytes);
  }
  report(`viewport, ${detail}`, `${spread(times)}; largest reply ${Math.ceil(Math.max(...sizes) / 1000)} kB`);
}

export async function measureTimeline(file) {
  const server = await serve("view", file, "--port", "0");
  try {
    const model = await measurePage(server.url);
    // One series for both, so that the second does not meet the blocks that the first left in the cache.
    const random = seededRandom(1_234_567);
    for (const detail of ["quick", "full"]) await measureRequests(server.url, model, detail, random);
  } finally {
    await server.stop();
  }
}
