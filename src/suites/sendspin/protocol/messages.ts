import type { ImageFormat } from '../media/image.ts';
import type { VISUALIZER_IDS } from './framing.ts';

export type Payload = Record<string, unknown>;

export interface Envelope {
  type: string;
  payload: Payload;
}

export const CLIENT_SERVICE = 'sendspin';
export const SERVER_SERVICE = 'sendspin-server';
export const SERVER_PORT = 8927;
export const PATH = '/sendspin';

export const ROLES = ['player', 'source', 'controller', 'metadata', 'artwork', 'visualizer', 'color'] as const;
export type Role = (typeof ROLES)[number];
/** The roles with a support object in client/hello. */
export const SUPPORT_ROLES: readonly Role[] = ['player', 'source', 'visualizer'];
/** The roles with an object in client/state. */
export const STATE_ROLES: readonly Role[] = ['player', 'source', 'artwork', 'visualizer'];

export const PLAYER_COMMANDS = ['volume', 'mute', 'set_output_delay'] as const;
export const CONTROLLER_COMMANDS = [
  'play',
  'pause',
  'stop',
  'next',
  'previous',
  'volume',
  'mute',
  'repeat_off',
  'repeat_one',
  'repeat_all',
  'shuffle',
  'unshuffle',
  'switch',
  'seek',
  'seek_relative',
] as const;
export const MAX_OUTPUT_DELAY_MS = 5000;

export type Activity = 'playback' | 'pairing';
export type VisualizerType = keyof typeof VISUALIZER_IDS;

export interface ArtworkChannel {
  source: 'album' | 'artist' | 'none';
  format?: ImageFormat;
  width?: number;
  height?: number;
}

export function versioned(role: Role): string {
  return `${role}@v1`;
}

export function isObject(value: unknown): value is Payload {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value if it is an object, so that fields can be read from whatever a client sent. */
export function fieldsOf(value: unknown): Payload {
  return isObject(value) ? value : {};
}

export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The roles that we implement, out of a list of versioned names. */
export function rolesIn(names: unknown): Role[] {
  return ROLES.filter((role) => itemsOf(names).includes(versioned(role)));
}
