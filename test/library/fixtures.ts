/** A custom destination that records the text of each message in `send.texts`. */
export function createRecordingDestination(settings = {}) {
  const texts = [];
  return { ...settings, send: Object.assign(({ text }) => void texts.push(text), { texts }) };
}

/** A custom logger whose `text()` returns all recorded calls. */
export function createRecordingLogger() {
  const lines = [];
  const record = (...line) => void lines.push(JSON.stringify(line));
  return { debug: record, info: record, warn: record, error: record, text: () => lines.join("\n") };
}
