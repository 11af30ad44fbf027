//! What bash has and POSIX `sh` lacks.

use super::SimpleCommand;

const BUILTINS: [&str; 9] =
    ["pushd", "popd", "shopt", "mapfile", "readarray", "declare", "typeset", "disown", "compgen"];

/// Options and operands that only bash gives to a command that every shell has.
const EXTENSIONS: [(&str, &str, Bashism); 12] = [
    ("set", "pipefail", Bashism::Pipefail),
    ("set", "errtrace", Bashism::CommonBuiltin("set -o errtrace")),
    ("[", "==", Bashism::DoubleEquals),
    ("test", "==", Bashism::DoubleEquals),
    ("trap", "ERR", Bashism::CommonBuiltin("trap … ERR")),
    ("trap", "DEBUG", Bashism::Builtin("trap … DEBUG")),
    ("trap", "RETURN", Bashism::Builtin("trap … RETURN")),
    ("read", "-a", Bashism::Builtin("read -a")),
    ("read", "-ra", Bashism::Builtin("read -a")),
    ("export", "-f", Bashism::Builtin("export -f")),
    ("local", "-a", Bashism::Builtin("local -a")),
    ("local", "-r", Bashism::Builtin("local -r")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bashism {
    DoubleBrackets,
    Array,
    ProcessSubstitution,
    HereString,
    FunctionKeyword,
    Pipefail,
    /// A slice or a replacement, as in `${a:0:7}` and `${a/b/c}`.
    Slice,
    /// A change of case, an item of an array, or a name read from a variable.
    Expansion,
    DoubleEquals,
    Arithmetic,
    /// `&>`, which `sh` reads as `&` and then `>`.
    RedirectOfBoth,
    /// `|&`.
    PipeOfBoth,
    /// `+=`.
    Append,
    /// A command, or a use of one, that is built into bash.
    Builtin(&'static str),
    /// The same, where BusyBox has it too.
    CommonBuiltin(&'static str),
}

impl Bashism {
    pub(super) fn of(command: &SimpleCommand) -> Option<Self> {
        let program = command.word(0);
        let has_flag = |flag: char| command.word(1).strip_prefix('-').is_some_and(|flags| flags.contains(flag));
        match program {
            "source" => return Some(Bashism::CommonBuiltin("source")),
            "let" => return Some(Bashism::CommonBuiltin("let")),
            "printf" if command.word(1) == "-v" => return Some(Bashism::Builtin("printf -v")),
            "set" if has_flag('E') => return Some(Bashism::CommonBuiltin("set -E")),
            _ => {}
        }
        let extension = EXTENSIONS.iter().find(|(own, word, _)| *own == program && command.has_argument(word));
        extension.map(|it| it.2).or_else(|| BUILTINS.into_iter().find(|it| *it == program).map(Bashism::Builtin))
    }

    pub fn describe(self) -> String {
        let spelling = match self {
            Bashism::Array => return "an array".to_owned(),
            Bashism::ProcessSubstitution => return "process substitution".to_owned(),
            Bashism::Slice | Bashism::Expansion => return "this `${ }`".to_owned(),
            Bashism::DoubleEquals => return "`==` in a test".to_owned(),
            Bashism::DoubleBrackets => "[[ ]]",
            Bashism::HereString => "<<<",
            Bashism::FunctionKeyword => "function",
            Bashism::Pipefail => "pipefail",
            Bashism::Arithmetic => "(( ))",
            Bashism::RedirectOfBoth => "&>",
            Bashism::PipeOfBoth => "|&",
            Bashism::Append => "+=",
            Bashism::Builtin(name) | Bashism::CommonBuiltin(name) => name,
        };
        format!("`{spelling}`")
    }

    /// Whether BusyBox's shell has it too.
    pub fn is_in_ash(self) -> bool {
        use Bashism::*;
        !matches!(self, Array | HereString | Expansion | Arithmetic | PipeOfBoth | Append | Builtin(_))
    }

    /// Whether `sh` stops on reading it, even in a branch that is not taken.
    pub fn is_syntax(self) -> bool {
        use Bashism::*;
        matches!(self, Array | ProcessSubstitution | HereString | FunctionKeyword | PipeOfBoth)
    }
}
