// Asks one question of each kind. Its one check passes if the person saw the lamp.
const prompts = async (scope) => {
  const { prompter } = scope;
  const answers = [
    await prompter.instruct({ id: 'plug', text: 'Plug in "\u001b[2Jlamp".', help: 'The socket is behind you.' }),
    await prompter.askText({ id: 'token', text: 'Token?', secret: true }),
    await prompter.askChoice({ id: 'colour', text: 'Colour?', choices: ['red', 'blue\nPASS'], unattended: 'red' }),
    await prompter.confirm({ id: 'more', text: 'More?', unattended: false }),
    await prompter.reportCheck({ id: 'lit', text: 'Lit?', repeat: () => scope.notice('Blinking.') }),
  ];
  scope.observe('subject', { answers: answers.map((answer) => answer ?? null) });
};

export default {
  name: 'questions',
  title: 'Asks',
  spec: { name: 'Lamp', version: '1', url: 'https://example.org/lamp' },
  checks: [
    {
      id: 'LAMP-001',
      title: 'The lamp lights',
      basis: { level: 'MUST', rule: 'A lamp lights.' },
      scenario: 'ask',
      watch: (on, verdict) =>
        on('observation', ({ body }) => {
          if (body.id !== 'lit') return;
          if (body.answer === null) verdict.skip('Nobody saw it.');
          else verdict.expect(body.answer, () => ({ message: 'It stayed dark.' }));
        }),
    },
  ],
  prepare: () => ({
    subject: { name: 'lamp' },
    settings: {},
    plan: () => ({ scenarios: [{ id: 'ask', title: 'Questions', run: prompts }] }),
  }),
};
