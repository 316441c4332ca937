/** Among shorter names, such as `nfs` and `csi`, a one-letter difference is not a typo. */
const MIN_LENGTH_FOR_TYPOS = 4;

/** The known name that differs from this one only in case, in separators or by one typo. */
export function intendedName(name: string, known: Iterable<string>): string | undefined {
  const typed = bare(name);
  const candidates = [...known];
  return (
    candidates.find((candidate) => bare(candidate) === typed) ??
    candidates.find(
      (candidate) => candidate.length >= MIN_LENGTH_FOR_TYPOS && isOneEditApart(typed, bare(candidate)),
    )
  );
}

function bare(name: string): string {
  return name.toLowerCase().replaceAll(/[-_\s]/g, "");
}

function isOneEditApart(typed: string, meant: string): boolean {
  let at = 0;
  while (at < meant.length && typed[at] === meant[at]) at++;
  const [a, b] = [typed.slice(at), meant.slice(at)];
  const added = a.slice(1) === b;
  const dropped = a === b.slice(1);
  const replaced = a.slice(1) === b.slice(1);
  const swapped = a === b.charAt(1) + b.charAt(0) + b.slice(2);
  return added || dropped || replaced || swapped;
}
