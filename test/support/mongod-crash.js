/** Prints why a mongod has ended unasked. Its tests only time out, and its log goes with its data. */
export function reportingCrash(server) {
  let isAskedToEnd = false;
  void server.exited.then((cause) => isAskedToEnd || process.stderr.write(`${cause}\n`));
  const asking = (end) => () => {
    isAskedToEnd = true;
    return end();
  };
  return { ...server, stop: asking(server.stop), kill: asking(server.kill) };
}
