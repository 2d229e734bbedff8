/** The gateway tells an expired session from an ended one by this, and reopens only the first. */
export const SESSION_EXPIRED = "This session has expired. Open a new one.";
