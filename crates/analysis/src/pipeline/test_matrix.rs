//! What is wrong with the text of a test matrix, and with its rows.

use std::collections::{BTreeMap, BTreeSet};

use osdc_contract::Builds;
use osdc_flow::{Engine, Leg, MAX_MATRIX_ROWS, MatrixLoader, Piece, Plan, Run, Text};
use osdc_syntax::yaml::{self, Node};
use osdc_syntax::{Arenas, FileId, Span, lower_case, nearest};

use crate::Context;
use crate::evidence::main_piece;

/// Takes the place of each byte of a hole, so that the rest can be parsed.
const FILLER: char = '_';

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MatrixDefect {
    /// With the parser's words.
    Syntax(String),
    /// YAML reads `key:value` as one key.
    GluedKey(String),
    NoInclude,
    MissingShards {
        config: String,
        missing: Vec<u32>,
        count: u32,
    },
    ShardOutOfRange {
        config: String,
        shard: u32,
        count: u32,
    },
    RepeatedRow,
}

pub struct Defective<'a> {
    pub leg: Leg<'a>,
    pub defect: MatrixDefect,
    /// Where it is written.
    pub piece: Option<Piece<'a>>,
    /// The row that it repeats.
    pub original: Option<Span>,
}

/// A defect, with its place in the text and that of the row which it repeats.
type PlacedDefect = (MatrixDefect, Span, Option<Span>);

/// The defects that a matrix has in every scenario.
pub fn defects<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Vec<Defective<'a>> {
    let (mut found, mut judged) = (Vec::new(), BTreeMap::<(String, bool), Vec<PlacedDefect>>::new());
    for runs in plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg)) {
        let leg = runs[0].leg;
        for loader in plan.matrix_loaders(leg.job) {
            let is_yaml = matches!(loader, MatrixLoader::Filter(_));
            let cases = plan.ask(runs[0].scenario, |engine| {
                let text = engine.matrix_text(leg, loader).filter(|text| main_piece(*text).is_some())?;
                let masked = masked(text)?;
                let is_json = !is_yaml && engine.is_json(&masked);
                let judge = || judge(&cx.contract.builds, &masked, is_yaml, is_json);
                let defects = judged.entry((masked.clone(), is_yaml)).or_insert_with(judge).iter();
                Some((
                    main_piece(text)?.at?.scalar.span,
                    defects.filter_map(|it| placed(leg, text, it)).collect::<Vec<_>>(),
                ))
            });
            let texts: Vec<_> =
                cases.into_iter().filter(|it| !it.scenario.is_speculative()).filter_map(|it| it.value).collect();
            let place = |it: &Defective<'a>| it.piece.and_then(|piece| piece.at);
            // Two rows may be alike only for some prefix.
            let is_in_all = |source: Span, defective: &Defective<'a>| {
                let mut same = texts.iter().filter(|(other, _)| *other == source);
                same.all(|(_, defects)| defects.iter().any(|other| place(other) == place(defective)))
            };
            for (source, defects) in &texts {
                let kept = defects.iter().filter(|it| it.defect != MatrixDefect::RepeatedRow || is_in_all(*source, it));
                let kept =
                    kept.filter(|it| matches!(it.defect, MatrixDefect::Syntax(_)) || !is_yaml || is_handed_on(leg));
                found.extend(kept.map(|it| Defective { defect: it.defect.clone(), ..*it }));
            }
        }
    }
    found
}

/// Whether a later job takes a matrix from this one. A build without tests may have rows only so as not to be skipped.
fn is_handed_on(leg: Leg<'_>) -> bool {
    leg.upward().any(|leg| {
        let reads =
            leg.frame.workflow.jobs.iter().flat_map(|job| job.references).filter_map(|it| it.output_of("needs"));
        reads.into_iter().any(|(job, output)| job.is(leg.job.id.text) && lower_case(output.text).contains("matrix"))
    })
}

/// The text with its holes filled. Absent if one stands where it could hold commas or brackets.
fn masked(text: Text<'_>) -> Option<String> {
    let mut masked = String::with_capacity(text.len());
    for piece in text.pieces {
        if !piece.is_hole() {
            masked.push_str(piece.text);
            continue;
        }
        let line = masked.rsplit('\n').next().unwrap_or_default();
        let is_quoted = ['"', '\''].into_iter().any(|quote| line.matches(quote).count() % 2 == 1);
        if !is_quoted && !line.trim_end().ends_with(':') {
            return None;
        }
        masked.extend(std::iter::repeat_n(FILLER, piece.text.len()));
    }
    Some(masked)
}

fn placed<'a>(leg: Leg<'a>, text: Text<'a>, (defect, span, original): &PlacedDefect) -> Option<Defective<'a>> {
    // What is said of a row holds only if all of it is known.
    let is_known = |span: &Span| text.pieces_in(span.range()).all(|piece| !piece.is_hole());
    if *defect == MatrixDefect::RepeatedRow && !is_known(span) {
        return None;
    }
    let piece = text.pieces_in(span.range()).find(|piece| piece.at.is_some()).or(main_piece(text));
    let at = text.place_of(span.range().into());
    Some(Defective {
        leg,
        defect: defect.clone(),
        piece: piece.map(|piece| Piece { at: at.or(piece.at), ..piece }),
        original: original.and_then(|span| text.place_of(span.range().into())).map(|at| at.span()),
    })
}

fn judge(keys: &Builds, text: &str, is_yaml: bool, is_json: bool) -> Vec<PlacedDefect> {
    let arenas = Arenas::default();
    let arena = arenas.get();
    let root = match yaml::parse(&arena, FileId(0), arena.str(text), "osdc-lint:") {
        Ok(document) => document.root,
        Err(error) if error.kind == yaml::ErrorKind::Syntax && !is_json => {
            return vec![(MatrixDefect::Syntax(error.message), visible(text, error.span), None)];
        }
        Err(_) => None,
    };
    let Some(root) = root else { return Vec::new() };
    let rows = root.get("include").map(Node::items).unwrap_or_default();
    let mut all_keys = rows.iter().chain([&root]).flat_map(|row| row.entries()).map(|entry| entry.key);
    if let Some(key) = all_keys.find(|key| key.text.contains(':')) {
        return is_yaml.then(|| (MatrixDefect::GluedKey(key.text.to_owned()), key.span, None)).into_iter().collect();
    }
    match root.entries().first() {
        Some(first) if is_yaml && root.get("include").is_none() => {
            vec![(MatrixDefect::NoInclude, first.key.span, None)]
        }
        // Beside an axis, a row of `include` may only add to other rows.
        _ if root.entries().len() > 1 || rows.len() > MAX_MATRIX_ROWS => Vec::new(),
        _ => row_defects(keys, rows),
    }
}

/// The character at which the parser stopped, or the last one if it ran out of text.
fn visible(text: &str, span: Span) -> Span {
    let mut characters = text.char_indices().filter(|(_, c)| !c.is_whitespace());
    let found = characters.clone().find(|(at, _)| *at >= span.start as usize).or(characters.next_back());
    found.map_or(span, |(at, c)| Span::new(span.file, at..at + c.len_utf8()))
}

fn row_defects(keys: &Builds, rows: &[Node<'_>]) -> Vec<PlacedDefect> {
    let mut by_config = BTreeMap::<&str, Vec<Node<'_>>>::new();
    for row in rows {
        by_config.entry(row.get(&keys.config).and_then(Node::text).unwrap_or_default()).or_default().push(*row);
    }
    // A config that is not known may be any other.
    let has_unknown = by_config.keys().any(|config| config.contains(&FILLER.to_string().repeat(2)) || *config == "_");
    let mut found = Vec::new();
    for (config, rows) in by_config {
        let repeats = repeats(&rows);
        match shard_defect(keys, config, &rows).filter(|_| !has_unknown) {
            // The row that is written twice was meant to be the missing one.
            Some((defect, span)) => found.push((defect, repeats.first().map_or(span, |it| it.1), None)),
            None => found.extend(repeats),
        }
    }
    found
}

fn repeats(rows: &[Node<'_>]) -> Vec<PlacedDefect> {
    let mut seen = BTreeMap::new();
    let repeat = |row: &Node<'_>| {
        let members = row.entries().iter().map(|it| Some((it.key.text.to_owned(), it.value.text()?.to_owned())));
        let members: BTreeSet<_> = members.collect::<Option<_>>().filter(|_| row.is_mapping())?;
        let first = *seen.entry(members).or_insert(row.span());
        (first != row.span()).then(|| (MatrixDefect::RepeatedRow, row.span(), Some(first)))
    };
    rows.iter().filter_map(repeat).collect()
}

/// The first defect in the shards of one config. One slip can spoil two groups of shards, and is still one slip.
fn shard_defect(keys: &Builds, config: &str, rows: &[Node<'_>]) -> Option<(MatrixDefect, Span)> {
    let number = |row: &Node<'_>, key: &str| row.get(key)?.text()?.parse::<u32>().ok();
    // A row that misspells one of the two keys is no shard.
    let misspells = |row: &Node<'_>, key: &str| {
        row.get(key).is_none() && row.entries().iter().any(|it| nearest(it.key.text, [key]).is_some())
    };
    let rows = rows.iter().filter(|row| !misspells(row, &keys.shard) && !misspells(row, &keys.shards));
    let shards = rows.map(|row| Some((number(row, &keys.shards)?, number(row, &keys.shard)?, row.span())));
    let (shards, config) = (shards.collect::<Option<Vec<_>>>()?, config.to_owned());
    if let Some(&(count, shard, span)) = shards.iter().find(|(count, shard, _)| !(1..=*count).contains(shard)) {
        return Some((MatrixDefect::ShardOutOfRange { config, shard, count }, span));
    }
    shards.iter().rev().find_map(|&(count, _, span)| {
        let is_missing = |shard: &u32| !shards.iter().any(|it| (it.0, it.1) == (count, *shard));
        let missing: Vec<u32> = (1..=count.min(MAX_MATRIX_ROWS as u32)).filter(is_missing).collect();
        (!missing.is_empty()).then(|| (MatrixDefect::MissingShards { config: config.clone(), missing, count }, span))
    })
}

/// A part of the run's row, if that row of a test matrix has no runner and leaves the job without a label.
pub fn row_without_runner<'a>(cx: &Context<'a>, plan: &Plan<'a>, run: &Run<'a>) -> Option<Piece<'a>> {
    let (label, job, runner) = (run.known_label?, run.leg.job, &cx.names().runner);
    let is_only_prefix =
        cx.catalogue.split_prefix(label).1.is_empty() || cx.contract.prefixes.strip_ec2(label).is_empty();
    if !is_only_prefix {
        return None;
    }
    job.references_in(job.runs_on?).find(|read| read.member_of("matrix").is_some_and(|key| key.is(runner)))?;
    plan.matrix_loaders(job).find(|loader| matches!(loader, MatrixLoader::FromJson))?;
    let lacks_it = |engine: &mut Engine<'a>| {
        let row: Vec<_> = engine.row(run.leg).collect();
        let has_it = row.iter().any(|it| it.name.eq_ignore_ascii_case(runner) && !engine.text(it.value).is_empty());
        row.iter().filter(|_| !has_it).find_map(|member| main_piece(engine.text(member.value)))
    };
    plan.find(run.scenario, lacks_it).map(|case| case.value)
}
