export const keys = { waiting: 'mail', inProgress: 'mail:in-progress', handled: 'mail:handled' };

/** How long a consumer takes over one message. */
export const handlingMs = 700;
