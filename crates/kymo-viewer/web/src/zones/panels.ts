import type { Status } from "../api/types";
import type { Details, Panel } from "../dock/panel";
import { Callers } from "./Callers";
import { Compare } from "./Compare";
import { FrameDetails } from "./Explanation";
import { FindZone } from "./FindZone";
import { FlamePanel } from "./FlamePanel";
import { Hitches } from "./Hitches";
import { Statistics } from "./Statistics";
import { hasNoSource } from "./sources";
import { ZoneDetails } from "./ZoneDetails";
import "./zones.css";

const hasNoZones = ({ zones }: Status) => zones === 0 && "This trace has no zones.";
const hasNoInstances = ({ zones, frameSets }: Status) =>
  zones + frameSets.length === 0 && "This trace has no frames and no zones, so none can be slower than usual.";

export const PANELS: Panel[] = [
  { id: "statistics", title: "Statistics", Body: Statistics },
  { id: "hitches", title: "Hitches", Body: Hitches, missing: hasNoInstances },
  { id: "find", title: "Find zone", Body: FindZone, missing: hasNoZones },
  { id: "flame", title: "Flame graph", Body: FlamePanel, missing: hasNoSource },
  { id: "callers", title: "Callers", Body: Callers, missing: hasNoSource },
  { id: "compare", title: "Compare", Body: Compare },
];

export const DETAILS: Details = { frame: FrameDetails, zone: ZoneDetails };
