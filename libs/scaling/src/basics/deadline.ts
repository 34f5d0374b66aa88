/** The earlier of two deadlines. The candidate counts only if it is a real time after `nowMs`. */
export function sooner(
  deadlineMs: number | undefined,
  candidateMs: number | undefined,
  nowMs: number,
): number | undefined {
  if (candidateMs === undefined || !(candidateMs > nowMs) || candidateMs === Infinity) return deadlineMs;
  return deadlineMs === undefined || candidateMs < deadlineMs ? candidateMs : deadlineMs;
}
