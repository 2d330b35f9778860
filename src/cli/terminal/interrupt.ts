// Under npx a single Ctrl-C arrives twice.
const samePressMs = 500;

/** Aborts at Ctrl-C or SIGTERM, so that a command can say where it stands. A second press ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const abort = () => {
    controller.abort();
    setTimeout(() => process.off('SIGINT', abort).off('SIGTERM', abort), samePressMs).unref();
  };
  process.on('SIGINT', abort).on('SIGTERM', abort);
  return controller.signal;
}
