import { checkLength } from "../limits.ts";

const CHUNK_LENGTH = 16_384;

/**
 * Accumulates output. V8 represents a concatenation as a rope, and a large rope slows garbage collection, so
 * each chunk is flattened while its parts are still in the young generation.
 */
export class TextBuffer {
  private flattenedText = "";
  private pendingText = "";

  append(text: string): void {
    this.pendingText += text;
    if (this.pendingText.length < CHUNK_LENGTH) return;
    checkLength(this.flattenedText.length + this.pendingText.length);
    // Computing the byte length flattens the rope.
    Buffer.byteLength(this.pendingText);
    this.flattenedText += this.pendingText;
    this.pendingText = "";
  }

  toString(): string {
    return this.flattenedText + this.pendingText;
  }
}
