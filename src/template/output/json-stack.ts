import type { MarkupContext, MarkupResolver } from "./markup-context.ts";

// Keys can come from alerts, so the number of nodes cached between renderings is bounded.
const MAX_CACHED_NODES = 4096;
const MAX_CACHED_KEY_LENGTH = 128;

type NodeKind = "root" | "array" | "object" | "member";
/** The state that all nodes under one root share. */
type StackTree = { readonly resolveMarkup: MarkupResolver; cachedCount: number };

/** An immutable stack of open JSON containers. Nodes are interned, so transitions can be cached by identity. */
export class JsonStack {
  readonly kind: NodeKind;
  /** The enclosing node. For a member, this is its object. */
  readonly parent: JsonStack | undefined;
  private readonly tree: StackTree;
  private readonly path: readonly string[];
  private readonly children = new Map<string, JsonStack>();
  private resolved: { readonly markup: MarkupContext | undefined } | undefined;

  constructor(tree: StackTree, kind: NodeKind = "root", parent?: JsonStack, path: readonly string[] = []) {
    this.tree = tree;
    this.kind = kind;
    this.parent = parent;
    this.path = path;
  }

  /** The initial markup context of a string at this path. */
  get markup(): MarkupContext | undefined {
    this.resolved ??= { markup: this.tree.resolveMarkup(this.path) };
    return this.resolved.markup;
  }

  enterMember(key: string): JsonStack {
    return this.getChild(`"${key}`, "member", key);
  }

  /** Returns the stack after a bracket or a comma. */
  afterSymbol(symbol: string): JsonStack {
    if (symbol === "{") return this.getChild(symbol, "object");
    if (symbol === "[") return this.getChild(symbol, "array");
    const container = (this.kind === "member" && this.parent) || this;
    return symbol === "," ? container : (container.parent ?? container);
  }

  private getChild(id: string, kind: NodeKind, key?: string): JsonStack {
    let child = this.children.get(id);
    if (!child) {
      child = new JsonStack(this.tree, kind, this, key === undefined ? this.path : [...this.path, key]);
      if (id.length <= MAX_CACHED_KEY_LENGTH && this.tree.cachedCount++ < MAX_CACHED_NODES)
        this.children.set(id, child);
    }
    return child;
  }
}
