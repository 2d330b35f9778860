// Loaded before Hookline, it makes the machine's clock wrong: by SHIFT_MS, and by JUMP_MS more at each SIGUSR2.
const RealDate = Date;
let shiftMs = Number(process.env.SHIFT_MS ?? 0);
process.on('SIGUSR2', () => (shiftMs += Number(process.env.JUMP_MS)));

const now = () => RealDate.now() + shiftMs;
globalThis.Date = new Proxy(RealDate, {
  construct: (_, args) => new RealDate(...(args.length > 0 ? args : [now()])),
  get: (_, name) => (name === 'now' ? now : RealDate[name]),
});
