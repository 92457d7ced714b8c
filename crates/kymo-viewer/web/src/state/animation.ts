/** Calls `step` before each frame with the time since the last, until the returned function is called. */
export function everyFrame(step: (elapsedMs: number) => void): () => void {
  let last = performance.now();
  let request = requestAnimationFrame(function tick(now) {
    request = requestAnimationFrame(tick);
    step(Math.max(now - last, 0));
    last = now;
  });
  return () => cancelAnimationFrame(request);
}
