/** Strokes on a grid of 16. */
const PATHS = {
  close: "M4 4l8 8M12 4l-8 8",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
  enlarge: "M9.5 3H13v3.5M6.5 13H3V9.5M13 3L9.5 6.5M3 13l3.5-3.5",
  copy: "M6 6h7v7H6zM10 3.5V3H3v7h.5",
  check: "M3.5 8.5l3 3 6-7",
  download: "M8 3v7M5 7.5l3 3 3-3M3.5 13h9",
  pin: "M6 3h4M6.5 3v4L4.5 9.5h7L9.5 7V3M8 9.5v4",
  hide: "M2 8s2.2-4 6-4 6 4 6 4-2.2 4-6 4-6-4-6-4zM3 13L13 3",
  play: "M5 3.5v9L12.5 8z",
  pause: "M5.5 4v8M10.5 4v8",
  help: "M5.8 6a2.2 2.2 0 1 1 3.3 1.9C8.4 8.3 8 8.7 8 9.5M8 12v.1",
  theme: "M12.8 9.7A5.2 5.2 0 0 1 6.3 3.2a5.2 5.2 0 1 0 6.5 6.5z",
};

interface Props {
  icon: keyof typeof PATHS;
  label: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, pressed, ...button }: Props) {
  return (
    <button type="button" class="icon" title={label} aria-label={label} aria-pressed={pressed} {...button}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={PATHS[icon]} />
      </svg>
    </button>
  );
}
