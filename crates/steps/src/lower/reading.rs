//! The shell's own commands that fill variables: `read`, `mapfile` and `getopts`.

use compact_str::CompactString;
use osdc_contract::UNKNOWN;

use super::state::{ExitStatus, Slot, SlotId};
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::{GuardId, Reason, TermId, text};

/// The flags of `read` and `mapfile` that take a value, `-a` aside.
const FLAGS_WITH_VALUES: [char; 8] = ['d', 'n', 'N', 'p', 'u', 'i', 's', 'O'];
/// The lines of a longer input are not told apart.
const MAX_INPUT_BYTES: usize = 1000;

impl Lowering<'_> {
    pub(super) fn read_input(&mut self, is_read: bool, arguments: &[TermId], context: Circumstances) -> ExitStatus {
        let words: Vec<CompactString> = arguments.iter().map(|word| self.summary.terms.masked(*word).into()).collect();
        let flags: String = words.iter().filter_map(|word| word.strip_prefix('-')).collect();
        let is_name =
            |word: &&CompactString| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut names: Vec<&str> = words.iter().filter(is_name).map(CompactString::as_str).collect();
        names.extend(names.is_empty().then_some(if is_read { "REPLY" } else { "MAPFILE" }));
        let is_plain = is_read && !flags.contains(FLAGS_WITH_VALUES) && !flags.contains('t');
        let separators = self.own_variable("IFS").filter(|it| *it != TermId::UNSET).map(|it| self.text_in_run(it));
        let separators = separators.as_deref().unwrap_or(text::DEFAULT_SEPARATORS);
        let Some((line, has_end)) = self.next_line(context.input, is_plain && !separators.contains(UNKNOWN)) else {
            names.iter().for_each(|name| self.set_variable(name, TermId::UNKNOWN));
            return ExitStatus::PRESUMED;
        };
        let (line, status) = (line.as_str(), ExitStatus::of(GuardId::of(has_end)));
        let fields = text::fields(line, separators);
        if flags.contains('a') {
            let items: TermIds = fields.into_iter().map(|range| self.summary.terms.add_text(&line[range])).collect();
            let list = self.list(&items);
            self.set_variable(names[0], list);
            return status;
        }
        for (index, name) in names.iter().enumerate() {
            // The last name takes all that is left.
            let last = if index + 1 == names.len() { fields.last() } else { fields.get(index) };
            let value = fields.get(index).zip(last).map_or("", |(first, last)| &line[first.start..last.end]);
            let value = self.summary.terms.add_text(value);
            self.set_variable(name, value);
        }
        status
    }

    /// Takes a line off the input, and says whether a line break ended it. After a read that is not followed, the rest
    /// is not known either.
    fn next_line(&mut self, input: TermId, is_followed: bool) -> Option<(CompactString, bool)> {
        if input == TermId::UNKNOWN {
            return None;
        }
        let slot = self.slot(Slot::Unread(input));
        let unread = if is_followed { self.known_in_run(self.get(slot)) } else { None };
        self.state.set(slot, TermId::UNKNOWN);
        let unread = unread.filter(|text| !text.contains('\\'))?;
        if unread.len() > MAX_INPUT_BYTES {
            self.note_omission(Reason::TooLarge, self.at);
            return None;
        }
        let (line, rest) = unread.split_once('\n').unwrap_or((&unread, ""));
        self.state.set(slot, self.summary.terms.add_text(rest));
        Some((line.into(), line.len() < unread.len()))
    }

    /// Closes the input that a redirect has opened, if it has opened one.
    pub(super) fn close_input(&mut self, inner: Circumstances, outer: Circumstances) {
        if inner.input != outer.input
            && let Some(slot) = self.slots.find(&Slot::Unread(inner.input))
        {
            self.state.set(slot, TermId::INITIAL);
        }
    }

    pub(super) fn getopts(&mut self, arguments: &[TermId]) -> ExitStatus {
        let name = arguments.get(1).map(|name| self.text_in_run(*name)).unwrap_or_default();
        self.next_option(&name, arguments).unwrap_or_else(|| {
            [name.as_str(), "OPTARG", "OPTIND"].iter().for_each(|name| self.set_variable(name, TermId::UNKNOWN));
            ExitStatus::PRESUMED
        })
    }

    /// Gives nothing unless all that it takes is known.
    fn next_option(&mut self, name: &str, arguments: &[TermId]) -> Option<ExitStatus> {
        let [letters, _] = arguments else { return None };
        let (letters, words) = (self.known_in_run(*letters)?, self.list_in_run(self.get(SlotId::ARGUMENTS))?);
        let mut index: usize = self.own_variable("OPTIND").map_or(Some(1), |it| self.known_in_run(it)?.parse().ok())?;
        let mut flags_read: usize = self.summary.terms.constant(self.get(SlotId::FLAGS_READ))?.parse().ok()?;
        let word =
            words.get(index.checked_sub(1)?).map_or(Some(CompactString::default()), |it| self.known_in_run(*it))?;
        let flags = word.strip_prefix('-').filter(|flags| *flags != "-").and_then(|flags| flags.get(flags_read..));
        let mut rest = flags.unwrap_or_default().chars();
        let (flag, mut value) = (rest.next(), TermId::UNSET);
        let after_letter = flag.filter(|flag| *flag != ':').and_then(|flag| Some(letters.split_once(flag)?.1));
        match (flag, after_letter.is_some_and(|after| after.starts_with(':')), rest.as_str()) {
            (None, ..) => index += usize::from(word == "--"),
            (Some(_), true, "") => (value, index, flags_read) = (*words.get(index)?, index + 2, 0),
            (Some(_), true, joined) => (value, index, flags_read) = (self.summary.terms.add_text(joined), index + 1, 0),
            (Some(_), false, "") => (index, flags_read) = (index + 1, 0),
            (Some(flag), false, _) => flags_read += flag.len_utf8(),
        }
        let letter = self.summary.terms.add_text(String::from(after_letter.and(flag).unwrap_or('?')));
        let [index, flags_read] = [index, flags_read].map(|number| self.number(number.try_into().ok()));
        self.set_variable(name, letter);
        self.set_variable("OPTIND", index);
        self.state.set(SlotId::FLAGS_READ, flags_read);
        match value {
            TermId::UNSET if after_letter.is_some() || flag.is_none() => self.unset_variable("OPTARG"),
            TermId::UNSET => self.set_variable("OPTARG", TermId::UNKNOWN),
            value => self.set_variable("OPTARG", value),
        }
        Some(ExitStatus::of(GuardId::of(flag.is_some())))
    }
}
