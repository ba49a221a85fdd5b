import { type Fault, pointer, show } from 'wireproof';
import { DIALECTS, dialectOf } from '../protocol/dialect.ts';
import { fieldsOf, itemsOf, rolesIn, STATE_ROLES, SUPPORT_ROLES, versioned } from '../protocol/messages.ts';
import { defineCheck, describe, neverCame } from './define.ts';
import { faultsOwnedBy, fieldCheck, findingOf, report, supportedRole } from './fields.ts';
import { must, mustNot, should } from './spec.ts';
import type { Received } from './topics.ts';

const opensWithInit = defineCheck({
  id: 'CORE-INIT-001',
  title: 'The client opens with client/init',
  basis: must(
    'communication',
    'The first message on a connection is client/init, sent by the client as WebSocket text.',
  ),
  hint: 'The client speaks first, whichever side dialled.',
  watch(on, verdict) {
    const expected = 'a client/init text message';
    on('received', (message) => {
      const { type, conn, event } = message;
      if (conn.spoken) return;
      if (type === 'client/init')
        return report(
          verdict,
          faultsOwnedBy('CORE-INIT-001', message).map((fault) => findingOf(message, fault)),
        );
      const dialect = dialectOf(message, false);
      verdict.fail({
        message: dialect
          ? 'The client opened with client/hello: it speaks the cleartext dialect.'
          : 'The client did not open with client/init.',
        expected,
        actual: event.label,
        at: event,
        path: '/type',
        hint: dialect && DIALECTS[dialect],
      });
    });
    on('garbled', ({ event, conn }) => {
      if (!conn.spoken)
        verdict.fail({
          message: 'The client did not open with client/init.',
          expected,
          actual: event.reason,
          at: event,
        });
    });
    on('missed', (miss) => {
      const busy = miss.event.outcome === 'closed' && miss.conn?.facts.spare;
      if (miss.due === 'init' && !busy) verdict.fail(neverCame(miss, 'No client/init came.'));
    });
  },
});

const init = [
  fieldCheck({
    id: 'CORE-INIT-002',
    title: 'client_id is a public key in base64url',
    basis: must(
      'init',
      "client_id is the client's Curve25519 public key: 43 characters of base64url, without padding.",
    ),
    hint: 'Use the URL-safe alphabet, and strip the trailing =.',
    of: 'client/init',
  }),
  fieldCheck({
    id: 'CORE-INIT-003',
    title: 'version is the integer 1',
    basis: must('init', 'version is the integer 1.'),
    of: 'client/init',
  }),
  fieldCheck({
    id: 'CORE-INIT-004',
    title: 'suite is a defined cipher suite',
    basis: must('init', 'suite is 25519_ChaChaPoly_SHA256 or 25519_AESGCM_SHA256.'),
    hint: 'Leave out the Noise_KKpsk2_ that begins the protocol name.',
    of: 'client/init',
  }),
  fieldCheck({
    id: 'CORE-INIT-005',
    title: 'client/init has no undefined fields',
    basis: mustNot('communication', 'A sender adds no field that the specification does not define for the message.'),
    of: 'client/init',
  }),
];

const noisePayload = defineCheck({
  id: 'CORE-NOISE-001',
  title: 'Noise message 2 carries {}',
  basis: must('handshake', 'The payload of Noise message 2 is exactly the two bytes {}.'),
  hint: 'A Noise library sends an empty payload unless it is given one.',
  watch: (on, verdict) =>
    on('handshake', ({ payload, event }) => {
      if (payload === undefined) return;
      verdict.expect(payload === '{}', () => ({
        message: 'Noise message 2 does not carry {}.',
        expected: '{}',
        actual: payload,
        at: event,
        path: '/payload',
      }));
    }),
});

const nothingEarly = defineCheck({
  id: 'CORE-ORDER-001',
  title: 'Nothing but hello or goodbye comes before activation',
  basis: mustNot('communication', 'Until the first server/activate, a client sends only its hello, or a goodbye.'),
  hint: 'Start the clock exchange and the first state on server/activate, and stop them when a connection ends.',
  watch(on, verdict) {
    on('received', (message) => {
      const { type, conn, event } = message;
      const permitted = conn.keyed ? ['client/hello', 'client/goodbye'] : ['noise/handshake'];
      if (!conn.spoken || conn.activation || permitted.includes(type)) return;
      verdict.fail({
        message: `The client sent ${event.label} before ${conn.keyed ? 'server/activate' : 'the handshake was done'}.`,
        expected: 'nothing',
        actual: describe(message),
        at: event,
      });
    });
    on('sent', ({ type }) => type === 'server/activate' && verdict.pass());
  },
});

const answersHello = defineCheck({
  id: 'CORE-HELLO-001',
  title: 'server/hello is answered with client/hello',
  basis: must('hello', 'A client sends client/hello once it has received server/hello.'),
  watch(on, verdict) {
    on('received', ({ type, conn, event }) => {
      if (type !== 'client/hello' || !conn.keyed || conn.hello) return;
      verdict.expect(conn.helloAsked, () => ({
        message: 'The client said hello without waiting for server/hello.',
        expected: 'nothing until server/hello',
        actual: 'client/hello',
        at: event,
        hint: 'The server speaks first once the handshake is done.',
      }));
    });
    on(
      'missed',
      (miss) =>
        miss.due === 'hello' && !miss.conn?.goodbye && verdict.fail(neverCame(miss, 'server/hello was not answered.')),
    );
  },
});

function supportFaults({ payload, event }: Received): Fault[] {
  if (!Array.isArray(payload.supported_roles)) return [];
  const listed = payload.supported_roles;
  const absent = rolesIn(listed).filter(
    (role) => SUPPORT_ROLES.includes(role) && !(`${versioned(role)}_support` in payload),
  );
  const stray = Object.keys(payload).filter((field) => supportedRole(field) && !listed.includes(supportedRole(field)));
  return [
    ...absent.map((role) => ({
      message: `${versioned(role)} is listed without its support object.`,
      expected: `${versioned(role)}_support`,
      actual: 'missing',
      path: '/payload/supported_roles',
    })),
    ...stray.map((field) => ({
      message: `${show(field)} is sent for a role that is not listed.`,
      expected: 'no such field',
      actual: 'present',
      path: pointer('payload', field),
    })),
  ].map((fault) => ({ ...fault, at: event }));
}

function pairMethodFaults({ payload, event }: Received): Fault[] {
  const methods = fieldsOf(payload.supported_pair_methods);
  const { formats, out_channels } = fieldsOf(methods.dynamic_pairing_code);
  const faults = [
    methods.static_pairing_code &&
      methods.dynamic_pairing_code && {
        message: 'Both code methods are offered.',
        expected: 'at most one',
        actual: 'two',
      },
    itemsOf(formats).includes('qr_code') &&
      !itemsOf(out_channels).includes('display') && {
        message: 'qr_code is offered without a display.',
        expected: 'display in out_channels',
        actual: show(out_channels),
      },
  ];
  return (faults.filter(Boolean) as Fault[]).map((fault) => ({
    ...fault,
    at: event,
    path: '/payload/supported_pair_methods',
  }));
}

const hello = [
  fieldCheck({
    id: 'CORE-HELLO-002',
    title: 'Support objects match the listed roles',
    basis: must(
      'hello',
      'player@v1, source@v1 and visualizer@v1 each have a support object if they are listed, and none otherwise.',
    ),
    of: 'client/hello',
    more: supportFaults,
  }),
  fieldCheck({
    id: 'CORE-HELLO-003',
    title: 'supported_roles lists versioned roles',
    basis: must('roles', 'supported_roles is an array of names of the form role@version.'),
    of: 'client/hello',
  }),
  fieldCheck({
    id: 'CORE-HELLO-004',
    title: 'The pairing methods are well formed',
    basis: must(
      'descriptor',
      'supported_pair_methods is an object with pairing_psk and at most one code method, each with its descriptor.',
    ),
    of: 'client/hello',
    more: pairMethodFaults,
  }),
  fieldCheck({
    id: 'CORE-HELLO-005',
    title: 'unpaired_access.enabled is a boolean',
    basis: must('hello', 'unpaired_access is an object with the boolean enabled.'),
    of: 'client/hello',
  }),
  fieldCheck({
    id: 'CORE-HELLO-006',
    title: 'client/hello has no undefined fields',
    basis: mustNot(
      'communication',
      "A sender adds no field that the specification does not define, but for an application's own roles.",
    ),
    of: 'client/hello',
  }),
  defineCheck({
    id: 'CORE-HELLO-007',
    title: 'The name in the hello is the announced one',
    basis: should('serverInitiated', 'The name in the mDNS TXT record is the name in client/hello.'),
    watch: (on, verdict) =>
      on('received', ({ type, payload, conn, event }) => {
        const expected = conn.facts.announcedName;
        if (type !== 'client/hello' || !conn.keyed) return;
        if (expected === undefined)
          return verdict.notApplicable('The client was not found over mDNS under a TXT name.');
        // A name that looks like a pairing code has been redacted.
        if (event.secrets?.some(({ path }) => path.endsWith('/name'))) return;
        verdict.expect(payload.name === expected, () => ({
          message: 'The client announces one name and says another.',
          expected,
          actual: String(payload.name),
          at: event,
          path: '/payload/name',
        }));
      }),
  }),
];

const state = [
  defineCheck({
    id: 'CORE-STATE-001',
    title: 'client/state follows the activation of roles',
    basis: must('state', 'A client with any active role sends client/state.'),
    watch(on, verdict) {
      on('received', ({ type, conn }) => type === 'client/state' && conn.everRoles.size > 0 && verdict.pass());
      on(
        'missed',
        (miss) =>
          miss.due === 'state' &&
          !miss.conn?.goodbye &&
          verdict.fail(neverCame(miss, 'No client/state followed the activation.')),
      );
    },
  }),
  fieldCheck({
    id: 'CORE-STATE-002',
    title: 'Every client/state has a boolean available',
    basis: must('state', 'Every client/state carries the boolean available.'),
    hint: 'A state is always whole, and available has replaced the state field.',
    of: 'client/state',
  }),
  defineCheck({
    id: 'CORE-STATE-003',
    title: 'client/state describes only active roles',
    basis: must('state', 'client/state has an object for a role only if that role is active.'),
    hint: 'A server may leave out any role. Read active_roles from server/activate.',
    watch: (on, verdict) =>
      on('received', ({ type, payload, conn, event }) => {
        // A state before any activation is out of order, whatever it holds.
        if (type !== 'client/state' || !conn.activation) return;
        const inactive = STATE_ROLES.filter((role) => role in payload && !conn.everRoles.has(role));
        const fault = (role: string): Fault => ({
          message: `client/state describes ${role}, which was not activated.`,
          expected: 'no such object',
          actual: 'present',
          at: [conn.activation, event],
          path: `/payload/${role}`,
        });
        report(verdict, inactive.map(fault));
      }),
  }),
];

const time = fieldCheck({
  id: 'CORE-TIME-001',
  title: 'client_transmitted is an integer',
  basis: must('time', 'client_transmitted is an integer.'),
  hint: 'Round the clock to whole microseconds.',
  of: 'client/time',
});

export const OPENING_CHECKS = [
  opensWithInit,
  ...init,
  noisePayload,
  nothingEarly,
  answersHello,
  ...hello,
  ...state,
  time,
];
