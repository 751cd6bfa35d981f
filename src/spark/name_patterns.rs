//! Learns from the names of many runs which of their parts change with each run. One name cannot tell `region-1` from
//! `run-1`, but a number that comes back is a job's, and one that is never seen again was a run's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::name_parts::{NamePart, PartKind, has_letter_after_digit, is_number, split_name};

/// A random part is a whole word, or is attached to one as `generateName` and Airflow attach theirs.
const ATTACHED_RANDOM_LENGTHS: [usize; 2] = [5, 8];
const SHORTEST_RANDOM_WORD: usize = 4;
const SHORTEST_STEM: usize = 3;
/// Fewer different values show no pattern.
const FEWEST_VALUES: usize = 3;
/// Among many random words some letters repeat by chance, so only this many are compared.
const COMPARED_WORDS: usize = 30;
/// People number their jobs with fewer digits than this.
const DIGITS_OF_A_GENERATED_NUMBER: usize = 4;

/// A run's name, and when it ran.
#[derive(Clone, Copy)]
pub struct TimedName<'a> {
    pub name: &'a str,
    pub start_unix_seconds: f64,
    pub end_unix_seconds: f64,
}

/// A name's parts, each with whether it is the same in all the runs of its job.
pub type JudgedParts = Vec<(NamePart, bool)>;

/// The words that are surely the job's, for each name. Names of one job have the same, and so may its siblings'.
pub fn name_families(names: &[&str]) -> Vec<String> {
    split_all(names).iter().map(|parts| family(parts)).collect()
}

/// The runs are those of one namespace, oldest first.
pub fn learn_patterns(runs: &[TimedName]) -> Vec<JudgedParts> {
    let names = split_all(&Vec::from_iter(runs.iter().map(|run| run.name)));
    let mut families = BTreeMap::<String, Vec<usize>>::new();
    for (index, parts) in names.iter().enumerate() {
        families.entry(family(parts)).or_default().push(index);
    }
    let with_verdict = |part: NamePart| (part.clone(), part.kind == PartKind::Word);
    let mut judged: Vec<JudgedParts> =
        names.into_iter().map(|parts| parts.into_iter().map(with_verdict).collect()).collect();
    for members in families.values() {
        let start_together = mostly_start_together(&Vec::from_iter(members.iter().map(|&index| runs[index])));
        // The nth uncertain part of each name is compared with the nth of the others.
        for place in 0.. {
            let nth =
                |index: usize| judged[index].iter().enumerate().filter(|(_, (part, _))| is_uncertain(part)).nth(place);
            let found: Vec<_> =
                members.iter().map(|&index| nth(index).map(|(at, (part, _))| (at, part.clone()))).collect();
            let Some(kind) = found.iter().flatten().map(|(_, part)| part.kind).next() else { break };
            let values: Vec<_> = found.iter().map(|each| each.as_ref().map_or("", |(_, part)| &part.text)).collect();
            let lasting = values_that_name_jobs(&values, kind, start_together);
            for (&index, each) in members.iter().zip(&found) {
                if let Some((at, part)) = each {
                    judged[index][*at].1 = lasting.contains(part.text.as_str());
                }
            }
        }
    }
    judged
}

/// The runs of one job follow each other, apart from a backfill now and then. `runs` are oldest first.
pub fn mostly_start_together(runs: &[TimedName]) -> bool {
    let is_beside_next = |pair: &&[TimedName]| {
        pair[1].start_unix_seconds < pair[0].start_unix_seconds.midpoint(pair[0].end_unix_seconds)
    };
    runs.len() > 1 && 2 * runs.windows(2).filter(is_beside_next).count() >= runs.len()
}

fn is_uncertain(part: &NamePart) -> bool {
    matches!(part.kind, PartKind::Amount | PartKind::Id | PartKind::LoneDate | PartKind::DateNumber)
}

fn family(parts: &[NamePart]) -> String {
    let words = parts.iter().filter(|part| part.kind == PartKind::Word);
    Vec::from_iter(words.map(|part| part.text.as_str())).join("-")
}

/// `values` are what stands in one place of each run's name, oldest first, and are empty where nothing does.
fn values_that_name_jobs<'a>(values: &[&'a str], kind: PartKind, start_together: bool) -> BTreeSet<&'a str> {
    let mut runs_by_value = BTreeMap::<&str, Vec<usize>>::new();
    values.iter().enumerate().for_each(|(index, value)| runs_by_value.entry(value).or_default().push(index));
    let all: BTreeSet<&str> = runs_by_value.keys().copied().collect();
    // A retry repeats a name too, but straight away.
    let comes_back = |value: &&str| runs_by_value[value].windows(2).any(|pair| pair[1] > pair[0] + 1);
    let coming_back: BTreeSet<&str> = all.iter().copied().filter(comes_back).collect();
    if matches!(kind, PartKind::DateNumber | PartKind::LoneDate) {
        // Hours and days come back as well, but not all with one digit, and their runs do not start together.
        let is_no_time = kind == PartKind::LoneDate
            || all.iter().all(|value| value.len() <= 1)
            || !coming_back.iter().all(|value| may_be_a_time(value));
        return if coming_back.len() > 1 && (start_together || is_no_time) { all } else { BTreeSet::new() };
    }
    if all.len() == 1 {
        return if kind == PartKind::Amount { all } else { BTreeSet::new() };
    }
    let is_repeated = |value: &&str| runs_by_value[value].len() > 1;
    let most_runs_repeat = 2 * values.iter().filter(|value| is_repeated(value)).count() >= values.len();
    let lasting = if most_runs_repeat { all.iter().copied().filter(is_repeated).collect() } else { coming_back };
    let mut passing: Vec<&str> =
        values.iter().copied().filter(|value| !value.is_empty() && !lasting.contains(value)).collect();
    passing.dedup();
    // A few values that were seen once among many that last are new siblings.
    let siblings = lasting.iter().filter(|value| !value.is_empty()).count();
    if passing.len() > siblings && change_with_each_run(&passing, kind, start_together) { lasting } else { all }
}

/// A day, an hour or a minute, or a time of four or six digits.
fn may_be_a_time(digits: &str) -> bool {
    let pair_is_below = |at: usize, end: &str| digits.get(at..at + 2).is_none_or(|pair| pair < end);
    match digits.len() {
        0..=2 => pair_is_below(0, "60"),
        4 | 6 => pair_is_below(0, "24") && pair_is_below(2, "60") && pair_is_below(4, "60"),
        _ => false,
    }
}

/// Small numbers do so only if they count the runs one after another.
fn change_with_each_run(values: &[&str], kind: PartKind, start_together: bool) -> bool {
    let has_pattern = kind == PartKind::Id || values.len() >= FEWEST_VALUES;
    if values.iter().any(|value| !is_number(value) || value.len() >= DIGITS_OF_A_GENERATED_NUMBER) {
        return has_pattern;
    }
    let numbers: Vec<usize> = values.iter().filter_map(|value| value.parse().ok()).collect();
    // Amounts may rise too, as 7, 30 and 90 days do, but by more.
    let is_next = |pair: &[usize]| pair[0] < pair[1] && (kind == PartKind::Id || pair[1] - pair[0] <= FEWEST_VALUES);
    has_pattern && !start_together && numbers.windows(2).all(is_next)
}

fn split_all(names: &[&str]) -> Vec<Vec<NamePart>> {
    let mut names: Vec<_> = names.iter().map(|name| split_name(name)).collect();
    mark_random_parts(&mut names, None);
    for length in ATTACHED_RANDOM_LENGTHS {
        mark_random_parts(&mut names, Some(length));
    }
    names
}

/// Finds the places in which names that are otherwise alike have random words, or words with a random end of this
/// length.
fn mark_random_parts(names: &mut [Vec<NamePart>], end_length: Option<usize>) {
    // A word that only one name has may be random too, and must not set that name apart.
    let mut counts = HashMap::<&str, usize>::new();
    names.iter().flatten().for_each(|part| *counts.entry(&part.text).or_default() += 1);
    let shared_words =
        |parts: &[NamePart]| family(&Vec::from_iter(parts.iter().filter(|part| counts[&*part.text] > 1).cloned()));
    let mut places = HashMap::<String, Vec<(usize, usize)>>::new();
    for (index, parts) in names.iter().enumerate() {
        for at in 0..parts.len() {
            if let Some((stem, end)) = stem_and_end(&parts[at], end_length) {
                let place =
                    format!("{} {stem} {} {}", shared_words(&parts[..at]), end.len(), shared_words(&parts[at + 1..]));
                places.entry(place).or_default().push((index, at));
            }
        }
    }
    let end_at = |&(index, at): &(usize, usize)| stem_and_end(&names[index][at], end_length).map(|(_, end)| end);
    places.retain(|_, members| seem_random(&members.iter().filter_map(end_at).collect()));
    // From the back, since a part may become two.
    let members: BTreeSet<_> = places.into_values().flatten().collect();
    for (index, at) in members.into_iter().rev() {
        let Some((stem, end)) = stem_and_end(&names[index][at], end_length) else { continue };
        let parts = [NamePart::new(stem, PartKind::Word), NamePart::new(end, PartKind::Id)];
        names[index].splice(at..=at, parts.into_iter().filter(|part| !part.text.is_empty()));
    }
}

fn stem_and_end(part: &NamePart, end_length: Option<usize>) -> Option<(&str, &str)> {
    let text = &part.text;
    let (stem, end) = text.split_at_checked(text.len().checked_sub(end_length.unwrap_or(text.len()))?)?;
    let has_stem = stem.len() >= SHORTEST_STEM && stem.bytes().all(|byte| byte.is_ascii_lowercase());
    let may_be_random = match end_length {
        None => matches!(part.kind, PartKind::Word | PartKind::Id),
        Some(_) => has_stem && (part.kind == PartKind::Word || !text.bytes().all(|byte| byte.is_ascii_hexdigit())),
    };
    (may_be_random && end.is_ascii() && end.len() >= SHORTEST_RANDOM_WORD).then_some((stem, end))
}

/// Most cannot be pronounced, and unlike `uswest2a` and `euwest1b` they have next to nothing in common.
fn seem_random(words: &BTreeSet<&str>) -> bool {
    let is_odd = |word: &&&str| {
        let consonants = word.split(|c: char| c.is_ascii_digit() || "aeiouy".contains(c)).map(str::len).max();
        let rare_letters = word.matches(['j', 'k', 'q', 'v', 'w', 'x', 'z']).count();
        // The shortest words of letters alone are too often abbreviations.
        has_letter_after_digit(word)
            || word.len() > SHORTEST_RANDOM_WORD && (consonants >= Some(5) || rare_letters >= 2)
    };
    let compared = words.iter().step_by(words.len().div_ceil(COMPARED_WORDS).max(1));
    let triples: Vec<_> = compared.flat_map(|word| word.as_bytes().windows(3)).collect();
    let repeated_triples = triples.len() - BTreeSet::from_iter(&triples).len();
    words.len() >= FEWEST_VALUES
        && 2 * words.iter().filter(is_odd).count() >= words.len()
        && 10 * repeated_triples < triples.len()
}
