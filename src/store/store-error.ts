/** The store is unavailable. The failed call had no effect or, if only its response was lost, its full effect. */
export class StoreError extends Error {}
