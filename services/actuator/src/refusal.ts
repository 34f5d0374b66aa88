/**
 * A decision that the actuator will not carry out. The observer takes `Stale` to mean that the world has moved on,
 * and quietly decides again; any other code becomes the reason of Ready=False.
 */
export class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.name = 'Refusal';
    this.code = code;
  }
}
