import { type Fact, Facts } from "../shell/Facts";

const GROUPS: Record<string, Fact[]> = {
  Move: [
    ["Wheel, W, S", "Zoom at the pointer"],
    ["A, D, sideways wheel", "Pan"],
    ["Right or Shift drag", "Pan and scroll"],
    ["Shift wheel", "Scroll the rows"],
    ["Double click", "Zoom to a zone or frame"],
  ],
  Select: [
    ["Drag", "Select a range"],
    ["Click, Esc", "Clear the selection"],
    ["F", "Fit the selection, or the whole trace"],
  ],
  "Frame graph": [
    ["Click", "Go to that frame"],
    ["Drag", "Show that range"],
  ],
  SQL: [
    ["Ctrl Enter", "Run the query"],
    ["Ctrl Space", "Complete a name"],
  ],
};

export function Controls() {
  return (
    <div class="columns">
      {Object.entries(GROUPS).map(([title, facts]) => (
        <div key={title}>
          <h2>{title}</h2>
          <Facts facts={facts} />
        </div>
      ))}
    </div>
  );
}
