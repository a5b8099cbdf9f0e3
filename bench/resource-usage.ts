import { readFileSync } from "node:fs";

// USER_HZ, which Linux fixes at 100 for what it reports in /proc.
const MS_PER_TICK = 10;

/** The user and system time of all threads of the process, including those that have exited. */
export function readCpuMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const afterName = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (Number(afterName[11]) + Number(afterName[12])) * MS_PER_TICK;
}

/** Resident memory in millions of bytes, current and peak. */
export function readMemoryMb(pid: number): { now: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const readField = (field: string) =>
    (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
  return { now: readField("VmRSS"), peak: readField("VmHWM") };
}
