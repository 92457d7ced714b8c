import type { Details, Panel } from "../dock/panel";
import { Statistics } from "./Statistics";

export const PANELS: Panel[] = [{ id: "statistics", title: "Statistics", Body: Statistics }];

export const DETAILS: Details = {};
