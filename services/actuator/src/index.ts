export type { ActuatorOptions } from './options.ts';
export { startActuator } from './start.ts';
export { changeReservation } from './reservations/changes.ts';
