// Import this before undici. The first copy of undici to load installs the dispatcher of the global `fetch`,
// which a library must not change. Reading `Response` loads the copy that is built into Node.js.
void Response;
