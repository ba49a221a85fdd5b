declare module '*?raw' {
  const text: string;
  export default text;
}

declare module 'jsonc-parser/lib/esm/main.js' {
  export * from 'jsonc-parser';
}
