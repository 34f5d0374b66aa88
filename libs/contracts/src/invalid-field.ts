/** A request that cannot be served as it stands. Over gRPC it becomes INVALID_ARGUMENT. */
export class InvalidField extends Error {
  readonly field: string;
  readonly problem: string;

  /** `field` is a path such as `policy.signals[0].name`; `problem` says what is wrong and how to fix it. */
  constructor(field: string, problem: string) {
    super(`${field}: ${problem}`);
    this.name = 'InvalidField';
    this.field = field;
    this.problem = problem;
  }

  /** The same problem as seen from an enclosing message. */
  within(parent: string): InvalidField {
    return new InvalidField(`${parent}.${this.field}`, this.problem);
  }
}
