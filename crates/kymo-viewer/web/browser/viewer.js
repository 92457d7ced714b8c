// Drives the viewer as a user does, and sees what it draws.

import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, onTestFinished } from "vitest";
import { launchChromium, SCREEN, serve } from "./kymo.js";

/** The tests wait for conditions, not for time to pass: this only ends one that has failed. */
const PATIENCE_MS = 60_000;

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

/** Runs in the page: keeps on each canvas the text and curves of its latest painting, which begins by setting the transform. */
function recordText() {
  const { setTransform, fillText, stroke } = CanvasRenderingContext2D.prototype;
  Object.assign(CanvasRenderingContext2D.prototype, {
    setTransform(...matrix) {
      this.canvas.written = [];
      this.canvas.curves = [];
      setTransform.apply(this, matrix);
    },
    fillText(text, x, y) {
      this.canvas.written.push({ text, x, y });
      fillText.call(this, text, x, y);
    },
    stroke(path) {
      this.canvas.curves.push(...(path.curves ?? []));
      stroke.call(this, path);
    },
  });
  const { moveTo, bezierCurveTo } = Path2D.prototype;
  Object.assign(Path2D.prototype, {
    moveTo(x, y) {
      this.start = [x, y];
      moveTo.call(this, x, y);
    },
    bezierCurveTo(...points) {
      this.curves = [...(this.curves ?? []), [...this.start, ...points.slice(4)]];
      bezierCurveTo.apply(this, points);
    },
  });
}

class Viewer {
  constructor(page) {
    this.page = page;
    this.canvas = page.locator(".timeline canvas");
  }

  /** Waits until the timeline has painted the best picture of its view. */
  async settle() {
    await this.page.locator('.timeline[aria-busy="false"]').waitFor();
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** Every text on the timeline's canvas. */
  texts() {
    return this.canvas.evaluate(({ written = [] }) => written.map(({ text }) => text));
  }

  /** Where on the screen the timeline has written `text`. */
  async find(text) {
    await expect.poll(() => this.texts()).toContain(text);
    await this.settle();
    const box = await this.canvas.boundingBox();
    const at = await this.canvas.evaluate(({ written }, wanted) => written.find(({ text }) => text === wanted), text);
    return { x: box.x + at.x, y: box.y + at.y };
  }

  /** The screen's x at a share of the timeline's width. */
  async xAt(share) {
    const box = await this.canvas.boundingBox();
    return box.x + share * box.width;
  }

  /** The screen's y at some pixels below the top of a row. */
  async yIn(title, pixels) {
    return (await this.page.locator(".row-label", { hasText: title }).first().boundingBox()).y + pixels;
  }

  /** The point at a share of the timeline's width, some pixels below the top of a row. */
  async pointAt(share, title, pixels) {
    return { x: await this.xAt(share), y: await this.yIn(title, pixels) };
  }

  /** The names of the rows on screen, from the top. */
  rowTitles() {
    return this.page
      .locator(".row-label")
      .evaluateAll((rows) =>
        rows.sort((a, b) => a.offsetTop - b.offsetTop).map((row) => row.querySelector(".title").textContent),
      );
  }

  /** The distinct arrows on the timeline, from the left, such as "5 down to 30" in a view that is `length` long. */
  async arrows(length) {
    const { curves, width } = await this.canvas.evaluate(({ curves, clientWidth }) => ({ curves, width: clientWidth }));
    const time = (x) => Math.round((x / width) * length);
    const sorted = curves.sort((a, b) => a[0] - b[0] || a[2] - b[2]);
    return [...new Set(sorted.map(([x, y, toX, toY]) => `${time(x)} ${toY > y ? "down" : "up"} to ${time(toX)}`))];
  }

  colourAt({ x, y }) {
    return this.canvas.evaluate(
      (canvas, at) => {
        const box = canvas.getBoundingClientRect();
        const [column, row] = [(at.x - box.x) * devicePixelRatio, (at.y - box.y) * devicePixelRatio];
        return canvas.getContext("2d").getImageData(column, row, 1, 1).data.join();
      },
      { x, y },
    );
  }

  /** The text of whatever `selector` finds, with single spaces. */
  async read(selector) {
    return (await this.page.locator(selector).allInnerTexts()).join(" ").replace(/\s+/g, " ").trim();
  }

  async expectTip({ x, y }, text) {
    await this.page.mouse.move(x, y);
    await expect.poll(() => this.read("[role=tooltip]")).toContain(text);
  }

  async drag(from, to, options) {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down(options);
    await this.page.mouse.move(to.x, to.y, { steps: 4 });
    await this.page.mouse.up(options);
  }

  /** The rows of the table that has this label, each as the texts of its cells. */
  table(label) {
    return this.page
      .locator(`table[aria-label="${label}"] tr:has(td)`)
      .evaluateAll((rows) => rows.map(({ cells }) => [...cells].slice(0, -1).map((cell) => cell.textContent)));
  }

  /** Each row of the statistics table, as its name and count. */
  async statistics() {
    return (await this.table("Statistics")).map((cells) => `${cells[0]} ${cells[3]}`);
  }
}

export function tracePath(name) {
  return join(inject("traces"), `${name}.kymo`);
}

/** Opens the page of a server, and stops it at the end. The test fails if the page throws, or breaks its policy. */
export async function openPage(server, fragment = "", options = {}) {
  onTestFinished(server.stop);
  const page = await browser.newPage({ viewport: SCREEN, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript(recordText);
  await page.goto(`${server.url}#${fragment}`);
  return new Viewer(page);
}

/** The same, once the timeline has been painted. */
export async function openServer(server, fragment, options) {
  const viewer = await openPage(server, fragment, options);
  await viewer.settle();
  return viewer;
}

/** Opens the page that a kymo command serves. */
export async function openServed(command, fragment, options) {
  return openServer(await serve(...command), fragment, options);
}

/** Opens one of the traces that `traces.js` wrote. */
export function open(name, fragment, options) {
  return openServed(["view", tracePath(name), "--port", "0"], fragment, options);
}
