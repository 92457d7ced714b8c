import type { Details, Panel } from "../dock/panel";
import { Parameters } from "./Parameters";
import { TraceInfo } from "./TraceInfo";
import "./resources.css";

export const PANELS: Panel[] = [
  {
    id: "parameters",
    title: "Parameters",
    Body: Parameters,
    missing: ({ counts }) => counts.parameters === 0 && "The program offered no parameters.",
  },
  { id: "trace", title: "Trace", Body: TraceInfo },
];

export const DETAILS: Details = {};
