import { Argument, Command } from "commander";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { candidates } from "./candidates.ts";

const LOOK_UP_MS = 2000;

/** Each script calls `slipway __complete`, and offers files when that returns nothing. */
const SCRIPTS: Readonly<Record<string, string>> = {
  bash: `_slipway() {
  local IFS=$'\\n'
  COMPREPLY=($(slipway __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _slipway slipway`,
  zsh: `#compdef slipway
_slipway() {
  local found="$(slipway __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"
  if [[ -n $found ]]; then compadd -- \${(f)found}; else _files; fi
}
compdef _slipway slipway`,
  fish: `complete -c slipway -a '(slipway __complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
  powershell: `Register-ArgumentCompleter -Native -CommandName slipway -ScriptBlock {
  param($word, $command, $cursor)
  $typed = $command.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor }
  $words = @('--') + @($typed | ForEach-Object { $_.Extent.Text }) + @($word)
  slipway __complete @words 2>$null
}`,
};

export function addCompletion(program: Command): void {
  program.addCommand(
    withCommonOptions(new Command("completion"))
      .description("print a shell completion script")
      .addArgument(new Argument("<shell>", "the shell to print the script for").choices(Object.keys(SCRIPTS)))
      .action((shell: string) => console.log(SCRIPTS[shell])),
  );
  const complete = new Command("__complete").argument("[words...]").action(async (typed: string[]) => {
    const { words, takesRollout } = candidates(program, typed);
    const all = [...words, ...(takesRollout ? await rolloutNames(typed.slice(0, -1)) : [])];
    for (const word of all.filter((each) => each.startsWith(typed.at(-1) ?? ""))) console.log(word);
  });
  program.addCommand(complete, { hidden: true });
}

/** Returns none if the gateway does not answer quickly. */
async function rolloutNames(typed: readonly string[]): Promise<string[]> {
  const { inSession } = await import("../session.ts");
  const names: string[] = [];
  try {
    const flags = withCommonOptions(new Command().exitOverride().configureOutput({ writeErr() {} }));
    flags.parseOptions([...typed]);
    await inSession(flags.opts<CommonOptions>(), async ({ rollouts, namespace }) => {
      const page = await rollouts.listRollouts(
        { namespace, pageSize: 0, pageToken: "" },
        { signal: AbortSignal.timeout(LOOK_UP_MS) },
      );
      names.push(...page.rollouts.map(({ name }) => name));
    });
  } catch {
    // Errors are ignored, since they would be printed into the user's prompt.
  }
  return names;
}
