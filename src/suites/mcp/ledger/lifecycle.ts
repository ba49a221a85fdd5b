import { MODERN, must, type Requirement, section, should } from './requirement.ts';

export const lifecycleRequirements: Requirement[] = [
  ...section(
    { legacy: 'basic/lifecycle#initialization' },
    must('client', 'The first interaction is an initialize request.', ['mcp.client.lifecycle.initialize-first']),
    must('client', "The initialize request has a version, capabilities and the client's name.", ['mcp.shape.request']),
    must('server', "The answer to initialize has the server's capabilities and name.", ['mcp.lifecycle.initialize']),
    must('client', 'A successful initialize is followed by the initialized notification.', [
      'mcp.client.lifecycle.initialized',
    ]),
    should('client', 'Only pings are sent before initialize is answered.', ['mcp.client.lifecycle.no-early-requests']),
    should('server', 'Only pings and logs are sent before the initialized notification.', [
      'mcp.lifecycle.no-early-requests',
    ]),
  ),
  ...section(
    { legacy: 'basic/lifecycle#version-negotiation' },
    must('client', 'The version asked for is one that the client supports.', ['mcp.client.lifecycle.real-version']),
    should('client', 'The version asked for is the newest that the client supports.', 'internal'),
    must('server', 'A supported version is answered with itself.', ['mcp.lifecycle.version-echo']),
    must('server', 'An unsupported version is answered with one that the server supports.', [
      'mcp.lifecycle.version-supported',
    ]),
    should('server', 'That version is the newest that the server supports.', ['mcp.lifecycle.version-latest']),
    should('client', "The client leaves when it does not support the server's version.", [
      'mcp.client.lifecycle.unsupported-version',
    ]),
  ),
  ...section(
    { legacy: 'basic/lifecycle#operation' },
    must('both', 'The negotiated version is respected.', [
      'mcp.lifecycle.revision-methods',
      'mcp.shape.request',
      'mcp.shape.result',
    ]),
    must('both', 'Only negotiated capabilities are used.', ['mcp.lifecycle.negotiated-capabilities']),
    must('server', 'A declared capability is served.', ['mcp.capabilities.served']),
    must('client', 'A declared capability is served.', ['mcp.client.capabilities.served']),
    should('both', 'A version mismatch, a missing capability and a timeout are expected and handled.', 'internal'),
  ),
  ...section(
    { legacy: 'basic/lifecycle#shutdown', modern: 'basic/transports/stdio#shutdown' },
    should('client', 'A stdio server is stopped by closing its input before any signal is sent.', [
      'mcp.client.stdio.closes-input',
    ]),
    should('server', 'The server exits soon after its input ends.', ['mcp.stdio.exits-on-eof'], MODERN),
  ),
  ...section(
    { legacy: 'basic/lifecycle#timeouts', modern: 'basic/patterns/cancellation#timeouts' },
    should('both', 'Every request has a timeout, after which it is cancelled.', 'unmeasured'),
    should('both', 'Timeouts can be set for each request.', 'internal'),
    should('both', 'Progress does not extend a timeout without end.', 'unmeasured'),
  ),
  ...section(
    { modern: 'basic/versioning#protocol-version-negotiation' },
    must('server', 'An unsupported version gets error -32022, which lists the supported ones.', [
      'mcp.versioning.unsupported',
    ]),
    should('client', 'After error -32022, the client retries with a listed version or stops.', [
      'mcp.client.versioning.heeds-refusal',
    ]),
    must('server', 'The server implements server/discover.', [
      'mcp.discover.answered',
      'mcp.discover.lists-own-version',
    ]),
  ),
  ...section(
    { modern: 'basic/versioning#extension-negotiation' },
    must('both', "An extension's identifier is a _meta key with a prefix.", ['mcp.versioning.extension-ids']),
    must('both', 'An extension that the peer lacks is done without, or the request is rejected.', 'meaning'),
    should('other', 'An extension documents how it falls back.', 'party'),
  ),
  ...section(
    { modern: 'basic/versioning#backward-compatibility-with-initialization-based-versions' },
    should('client', "A server's era is remembered for the life of its process or origin.", [
      'mcp.client.versioning.remembers-era',
    ]),
    should('server', 'A modern-only server names its versions when it refuses initialize.', [
      'mcp.versioning.names-versions',
    ]),
  ),
  ...section(
    { modern: 'basic/transports/stdio#backward-compatibility' },
    should('client', 'On stdio, the first request of a modern client is server/discover.', [
      'mcp.client.versioning.probes-first',
    ]),
    must('client', 'Falling back to initialize does not hang on one error code.', [
      'mcp.client.versioning.falls-back-on-any-error',
    ]),
    should('client', 'A probe that gets no answer leads to initialize too.', [
      'mcp.client.versioning.falls-back-on-silence',
    ]),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#backward-compatibility' },
    should('client', 'The body of a 400 is read, and a modern error in it causes no fallback.', [
      'mcp.client.versioning.heeds-refusal',
    ]),
  ),
  ...section(
    { modern: 'server/discover#discoverresult' },
    should('server', 'The discovery result names the server.', ['mcp.meta.server-info']),
  ),
];
