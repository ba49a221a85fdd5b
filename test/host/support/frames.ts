import { parseFrame } from '../../../src/host/index.ts';

const frame = (message) => parseFrame(JSON.stringify({ jsonrpc: '2.0', ...message }));

export const call = (id, name = 'tool') => frame({ id, method: 'tools/call', params: { name } });
export const initialize = (id) => frame({ id, method: 'initialize', params: {} });
export const initialized = frame({ method: 'notifications/initialized' });
export const notice = frame({ method: 'notifications/roots/list_changed' });
export const success = (id) => frame({ id, result: {} });
export const failure = (id) => frame({ id, error: { code: 1, message: 'no' } });

/** The reason or fault that an action is refused with. */
export function refusal(action) {
  try {
    action();
  } catch (error) {
    return error.reason ?? error.fault ?? error;
  }
}
