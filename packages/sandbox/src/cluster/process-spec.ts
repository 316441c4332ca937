export interface ProcessSpec {
  readonly name: string;
  readonly command: readonly [program: string, ...args: string[]];
  readonly env?: Readonly<Record<string, string>>;
  /** It is ready once each of these has answered 200. */
  readonly readyUrls: readonly string[];
  /** How often it is started again if it ends before it is ready. */
  readonly restarts?: number;
}
