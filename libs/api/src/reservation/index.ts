export { TRACEPARENT_ANNOTATION } from './annotation.ts';
export { reservationKind, type Reservation } from './kind.ts';
