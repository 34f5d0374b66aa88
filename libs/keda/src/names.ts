export const KEDA_GROUP = 'keda.sh';
export const KEDA_API_VERSION = `${KEDA_GROUP}/v1alpha1`;
export const KEDA_FINALIZER = 'finalizer.keda.sh';
/** Selects the Lease that KEDA's operator holds while it works, in whichever namespace that is. */
export const KEDA_LEASES = { fieldSelector: 'metadata.name=operator.keda.sh' };
/** The reason of Ready=False while it does. */
export const KEDA_RUNNING = 'KedaRunning';
/** On each Job of a ScaledJob and on its pods. Sharing KEDA's label is what lets either count the other's Jobs. */
export const SCALED_JOB_LABEL = 'scaledjob.keda.sh/name';
/** Holds what Tideline's own kinds keep in status, which KEDA's schema would prune. */
export const STATE_ANNOTATION = 'tideline.dev/state';
