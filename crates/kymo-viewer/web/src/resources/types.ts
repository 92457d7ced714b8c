// Generated from the server's types by `KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib`.

import type { ExactTime, SiteInfo, StackLine, TimeSpan, ZoneState } from "../api/types";

export type Control = "integer" | "switch" | "trigger";

export type EmbeddedCode = { sourceFiles: number, functions: number, bytes: number, };

export type ParameterChange = { pid: number, index: number, value: number, };

export type ParameterInfo = { pid: number, index: number, name: string, control: Control, value: number, };

export type Parameters = { list: Array<ParameterInfo>,
/**
 * Why none can be changed; null if they can.
 */
lockedBecause: string | null, };
