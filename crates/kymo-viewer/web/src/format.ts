import type { Unit } from "./api/types";

export const SECOND = 1_000_000_000n;

const TIME_UNITS = ["ns", "µs", "ms", "s"];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

const whole = new Intl.NumberFormat("en-US");
const sixDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

export function formatCount(count: number | bigint): string {
  return whole.format(count);
}

/** Such as "1 zone" or "2,048 zones". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** Three digits of `amount`, in the greatest of `units` that it reaches. */
function scaled(amount: number, ratio: number, units: string[]): string {
  let power = 0;
  while (power < units.length - 1 && Math.abs(amount) / ratio ** power >= ratio - 0.5) power++;
  const value = amount / ratio ** power;
  const size = Math.abs(value);
  const digits = power === 0 || size >= 99.95 ? formatCount(Math.round(value)) : value.toFixed(size >= 9.995 ? 1 : 2);
  return `${digits} ${units[power]}`;
}

export function formatDuration(ns: number): string {
  return scaled(ns, 1000, TIME_UNITS);
}

function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, BYTE_UNITS);
}

export function formatFileSize(bytes: number): string {
  return scaled(bytes, 1000, ["B", "kB", "MB", "GB", "TB"]);
}

/** Every digit of `ns`, in a unit of 1, 10³, 10⁶ or 10⁹ nanoseconds. Trailing zeros are kept if it is `aligned`. */
export function formatIn(ns: bigint, unit: bigint, aligned = false): string {
  const size = ns < 0n ? -ns : ns;
  const places = String(unit).length - 1;
  const digits = places === 0 ? "" : String(size % unit).padStart(places, "0");
  const decimals = (aligned ? digits : digits.replace(/0+$/, "")).replace(/(\d{3})(?=\d)/g, "$1\u202f");
  return `${ns < 0n ? "−" : ""}${formatCount(size / unit)}${decimals && `.${decimals}`} ${TIME_UNITS[places / 3]}`;
}

/** Every digit of a time or a duration. */
export function formatExact(ns: bigint, aligned = false): string {
  const size = ns < 0n ? -ns : ns;
  return formatIn(ns, [SECOND, 1_000_000n, 1000n].find((unit) => size >= unit) ?? 1n, aligned);
}

function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return size >= 1e5 ? formatCount(Math.round(value)) : sixDigits.format(value);
}

export function formatValue(value: number, unit: Unit): string {
  switch (unit) {
    case "number":
      return formatNumber(value);
    case "bytes":
      return formatBytes(value);
    case "percent":
      return `${formatNumber(value)}%`;
    case "watts":
      return `${formatNumber(value)} W`;
  }
}

/** Such as "src/main.rs:12", or as much of it as is known. */
export function formatLocation({ file, line }: { file: string; line: number }): string {
  return file && line ? `${file}:${line}` : file;
}

/** Such as "main.rs:12". */
export function formatBriefLocation(location: { file: string; line: number }): string {
  return formatLocation(location).replace(/^.*[\\/]/s, "");
}

export function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}
