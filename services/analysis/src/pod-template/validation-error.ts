/** What is wrong with one field. Without a `value`, the field is required and missing. */
export interface ValidationError {
  readonly field: string;
  readonly value?: unknown;
  readonly detail: string;
}
