import type { Details, Panel } from "../dock/panel";
import { AllocationDetails } from "./Blocks";
import { Collections } from "./Collections";
import { Cpu } from "./Cpu";
import { Events } from "./Events";
import { Live } from "./Live";
import { Locks } from "./Locks";
import { Memory } from "./Memory";
import { Messages } from "./Messages";
import { Source } from "./Source";
import { TraceInfo } from "./TraceInfo";
import "./resources.css";

export const PANELS: Panel[] = [
  {
    id: "messages",
    title: "Messages",
    Body: Messages,
    missing: ({ counts }) => counts.messages === 0 && "This trace has no messages. Send them with kymo::message!.",
  },
  {
    id: "events",
    title: "Events",
    Body: Events,
    missing: ({ counts }) => counts.events === 0 && "This trace has no typed events. Send them with kymo::event!.",
  },
  {
    id: "memory",
    title: "Memory",
    Body: Memory,
    missing: ({ counts }) =>
      counts.allocations === 0 && "This trace has no allocations. Record them with kymo::Allocator or kymo::Pool.",
  },
  {
    id: "locks",
    title: "Locks",
    Body: Locks,
    missing: ({ counts }) =>
      counts.lockHolds + counts.lockWaits === 0 && "This trace has no locks. Use kymo::Mutex or kymo::RwLock.",
  },
  {
    id: "cpu",
    title: "CPU",
    Body: Cpu,
    missing: ({ cpus }) => cpus.length === 0 && "This trace has no context switches, which CPU time is measured from.",
  },
  {
    id: "collections",
    title: "Collections",
    Body: Collections,
    missing: ({ counts }) =>
      counts.collections === 0 && "This trace has no garbage collections. Report them with kymo::Collection.",
  },
  { id: "source", title: "Source", Body: Source },
  {
    id: "parameters",
    title: "Live",
    Body: Live,
    missing: ({ state, counts }) =>
      state !== "live" && counts.parameters === 0 && "The recording has ended, and its program offered no parameters.",
  },
  { id: "trace", title: "Trace", Body: TraceInfo },
];

export const DETAILS: Details = { allocation: AllocationDetails };
