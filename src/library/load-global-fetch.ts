// The first undici to load installs the dispatcher of the global `fetch`. Reading `Response` loads the copy in
// Node.js, so that importing this package does not change how a program's own requests are made.
void Response;
