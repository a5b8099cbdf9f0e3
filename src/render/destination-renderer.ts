import type { Notification } from "../model/notification.ts";
import type { RenderContext } from "./card-content.ts";
import { renderDigest } from "./digest.ts";
import { GroupPaginator } from "./group-paginator.ts";
import type {
  DigestOptions,
  GroupOptions,
  RenderedMessage,
  Renderer,
  RenderInput,
  TemplateFailure,
} from "./renderer.ts";
import { createPlainStrategy, selectStrategy } from "./strategies.ts";
import {
  findBudgetError,
  runWithMessageBudget,
  TemplateCircuitBreaker,
} from "./templates/circuit-breaker.ts";
import { OUTPUT_TOO_LARGE, toTemplateFailure } from "./templates/template-failure.ts";
import { type CompiledTemplates, NO_TEMPLATES, type UserTemplates } from "./templates/user-templates.ts";

/** Selects the strategy for each message, and falls back to a simpler one if rendering fails. */
export class DestinationRenderer implements Renderer {
  readonly isPerAlert: boolean;
  readonly isBuiltIn: boolean;
  readonly #context: RenderContext;
  readonly #selectTemplates: (notification: Notification) => UserTemplates;
  readonly #alertPaginator: GroupPaginator;
  readonly #eventPaginator: GroupPaginator;
  readonly #plainPaginator: GroupPaginator;
  // Separate, because a digest and a group's message can use different templates.
  readonly #groupBreaker = new TemplateCircuitBreaker();
  readonly #digestBreaker = new TemplateCircuitBreaker();

  constructor({ forAlerts, forEvents }: CompiledTemplates, context: RenderContext) {
    const strategy = selectStrategy(forAlerts, context);
    this.isPerAlert = strategy.isPerAlert;
    this.isBuiltIn = forAlerts === NO_TEMPLATES;
    this.#context = context;
    this.#selectTemplates = ({ event }) => (event ? forEvents : forAlerts);
    this.#alertPaginator = new GroupPaginator(strategy, context.messageBytes);
    this.#eventPaginator = new GroupPaginator(selectStrategy(forEvents, context), context.messageBytes);
    this.#plainPaginator = new GroupPaginator(createPlainStrategy(context), context.messageBytes);
  }

  renderGroup(input: RenderInput, options: GroupOptions): RenderedMessage {
    // A text that started as plain chunks stays plain. Otherwise each rejected card would restart it.
    if (options.isPlain || this.#plainPaginator.ownsCursor(options)) return this.#renderPlain(input, options);
    const paginator = input.notification.event ? this.#eventPaginator : this.#alertPaginator;
    const isBuiltIn = this.#selectTemplates(input.notification) === NO_TEMPLATES;
    const render = () => paginator.renderNext(input, options);
    let failure: TemplateFailure | undefined;
    try {
      const message = isBuiltIn ? runWithMessageBudget(render) : this.#groupBreaker.run(render);
      if (message) return message;
      if (!options.chunkCursor) failure = OUTPUT_TOO_LARGE;
    } catch (error) {
      // The built-in card exceeds its budget only on megabytes of text, which the plain strategy escapes in chunks.
      if (!isBuiltIn || !findBudgetError(error)) failure = toTemplateFailure(error);
    }
    return { ...this.#renderPlain(input, options), failure };
  }

  renderDigest(options: DigestOptions): RenderedMessage | undefined {
    let failure: TemplateFailure | undefined;
    if (!this.isBuiltIn) {
      try {
        return this.#digestBreaker.run(() => renderDigest(options, this.#selectTemplates, this.#context));
      } catch (error) {
        failure = toTemplateFailure(error);
      }
    }
    // The fallback is the built-in digest, because one plain message for each group would cause a backlog.
    try {
      const message = runWithMessageBudget(() => renderDigest(options, () => NO_TEMPLATES, this.#context));
      return message && { ...message, failure };
    } catch {
      return undefined;
    }
  }

  #renderPlain(input: RenderInput, options: GroupOptions): RenderedMessage {
    // Plain text fails to fit only if the mentions fill the message.
    return (this.#plainPaginator.renderNext(input, options) ??
      this.#plainPaginator.renderNext({ ...input, mentions: [] }, options)) as RenderedMessage;
  }
}
