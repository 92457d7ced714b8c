import { fitText } from "./text";
import type { Theme } from "./theme";

const TEXT_PADDING = 4;
const HATCH_SPACING = 6;

/** Every canvas writes in one font, and measuring is too slow to repeat for each name in each frame. */
const characterWidths = new Map<string, number>();

/** Draws in CSS pixels, with edges on device pixels and coordinates kept within what a canvas can handle. */
export class Brush {
  private colour = "";
  private opacity = Number.NaN;

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly theme: Theme,
    readonly width: number,
    readonly height: number,
    private readonly pixelRatio: number,
  ) {
    context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
    context.font = theme.font;
    context.textBaseline = "middle";
  }

  private snap(at: number): number {
    return Math.round(at * this.pixelRatio) / this.pixelRatio;
  }

  private snapX(x: number): number {
    return this.snap(Math.max(-2, Math.min(x, this.width + 2)));
  }

  /** Setting the canvas's state costs more than filling a small box. */
  private dip(colour: string, opacity: number): void {
    if (colour !== this.colour) this.context.fillStyle = colour;
    if (opacity !== this.opacity) this.context.globalAlpha = opacity;
    this.colour = colour;
    this.opacity = opacity;
  }

  /** Fills a box, at least one pixel wide. */
  box(left: number, right: number, top: number, height: number, colour: string, opacity = 1): void {
    const [x, y] = [this.snapX(left), this.snap(top)];
    this.dip(colour, opacity);
    this.context.fillRect(x, y, Math.max(this.snapX(right) - x, 1), this.snap(top + height) - y);
  }

  /** Draws a vertical line. */
  rule(x: number, top: number, height: number, colour: string, opacity = 1): void {
    this.box(x, x, top, height, colour, opacity);
  }

  outline(left: number, right: number, top: number, height: number, colour: string): void {
    for (const x of [left, Math.max(left, right - 1)]) this.rule(x, top, height, colour);
    for (const y of [top, top + height - 1]) this.box(left, right, y, 1, colour);
  }

  fill(path: Path2D, colour: string, opacity = 1): void {
    this.dip(colour, opacity);
    this.context.fill(path);
  }

  stroke(path: Path2D, colour: string, opacity = 1): void {
    this.dip(colour, opacity);
    this.context.strokeStyle = colour;
    this.context.stroke(path);
  }

  /** Covers a box with diagonal lines, which mark what is not known. */
  hatch(left: number, right: number, top: number, height: number, colour: string, opacity: number): void {
    const [from, to] = [this.snapX(left), this.snapX(right)];
    const lines = new Path2D();
    for (let x = from - height; x < to; x += HATCH_SPACING) {
      lines.moveTo(x, top + height);
      lines.lineTo(x + height, top);
    }
    this.clipped(from, to, top, height, () => this.stroke(lines, colour, opacity));
  }

  clipped(left: number, right: number, top: number, height: number, draw: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(this.snapX(left), top, this.snapX(right) - this.snapX(left), height);
    this.context.clip();
    draw();
    this.context.restore();
    this.colour = "";
    this.opacity = Number.NaN;
  }

  private readonly characterWidth = (character: string): number => {
    let width = characterWidths.get(character);
    if (width === undefined) {
      width = this.context.measureText(character).width;
      characterWidths.set(character, width);
    }
    return width;
  };

  textWidth(text: string): number {
    return [...text].reduce((sum, character) => sum + this.characterWidth(character), 0);
  }

  text(text: string, x: number, middle: number, colour: string, opacity = 1): void {
    this.dip(colour, opacity);
    this.context.fillText(text, this.snap(x), this.snap(middle + 0.5));
  }

  /** Writes as much of `name` as fits in the visible part of a box, and then a fainter `note` if all of it fits. */
  label(name: string, note: () => string, left: number, right: number, middle: number, colour: string): void {
    const x = Math.max(left, 0) + TEXT_PADDING;
    const room = Math.min(right, this.width) - TEXT_PADDING - x;
    if (room < 2 * TEXT_PADDING) return;
    const shown = fitText(name, room, this.characterWidth);
    if (shown) this.text(shown, x, middle, colour);
    if (shown !== name) return;
    const [indent, noteText] = [this.textWidth(name) + 1.5 * TEXT_PADDING, note()];
    if (indent + this.textWidth(noteText) <= room) this.text(noteText, x + indent, middle, colour, 0.62);
  }
}
