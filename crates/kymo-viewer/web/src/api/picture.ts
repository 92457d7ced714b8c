// Reads the reply to a picture request. The server's `api/picture.rs` describes the bytes.

import { parseSpan, type Span } from "../time/span";
import type { LaneKind, Look, PictureHeader, PictureRequest } from "./types";

/** One item, or a run of short ones that is described by its greatest. */
export interface Cell {
  /** Nanoseconds from the start of the picture's span, which a double holds exactly wherever it can be seen. */
  start: number;
  end: number;
  count: number;
  /** The longest duration, or a plot's value. */
  value: number;
  /** An index into the picture's looks, or a frame's number. */
  tag: number;
}

/** What some lanes hold during a span. */
export interface Picture {
  request: PictureRequest;
  span: Span;
  coarse: boolean;
  looks: Look[];
  /** A lane's cells, sorted by start. */
  cells(kind: LaneKind, key: number, row: number): readonly Cell[];
}

class Cursor {
  constructor(
    private readonly data: DataView,
    private at: number,
  ) {}

  unsigned(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.data.getUint8(this.at++);
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    // The sign is the lowest bit, which a double drops from a large number.
    const negative = this.data.getUint8(this.at) & 1;
    const magnitude = Math.floor(this.unsigned() / 2);
    return negative ? -magnitude : magnitude;
  }

  float(): number {
    this.at += 8;
    return this.data.getFloat64(this.at - 8, true);
  }
}

export function decodePicture(request: PictureRequest, bytes: ArrayBuffer): Picture {
  const data = new DataView(bytes);
  const headerBytes = data.getUint32(0, true);
  const header: PictureHeader = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, headerBytes)));
  const cursor = new Cursor(data, 4 + headerBytes);
  const lanes = new Map<string, Cell[]>();
  for (const lane of header.lanes) {
    const cells: Cell[] = [];
    while (cells.length < lane.cells) {
      cells.push({
        start: cursor.signed(),
        end: cursor.signed(),
        count: cursor.unsigned(),
        value: lane.kind === "plots" ? cursor.float() : cursor.unsigned(),
        tag: cursor.unsigned(),
      });
    }
    lanes.set(`${lane.kind} ${lane.key} ${lane.row}`, cells);
  }
  return {
    request,
    span: parseSpan(request.span),
    coarse: header.coarse,
    looks: header.looks,
    cells: (kind, key, row) => lanes.get(`${kind} ${key} ${row}`) ?? [],
  };
}

/** The exact times of a cell of `picture`. */
export function cellSpan(picture: Picture, cell: Cell): Span {
  return { start: picture.span.start + BigInt(cell.start), end: picture.span.start + BigInt(cell.end) };
}
