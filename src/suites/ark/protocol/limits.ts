/** The longest frame body, its delimiter excluded. */
export const MAX_FRAME_SIZE = 2_097_152;
/** The longest message whose sealed packet is certain to fit a frame. */
export const MAX_MESSAGE_SIZE = 2_088_910;
/** One handshake's time, from its first reset. Further resets do not extend it. */
export const HANDSHAKE_DEADLINE_MS = 5000;
