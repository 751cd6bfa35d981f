//! Splits an application's name into what belongs to its job and what may change from run to run, as far as that one
//! name tells.

use super::name::{MAX_LABEL_LENGTH, name_words};

const UUID_GROUP_LENGTHS: [usize; 5] = [8, 4, 4, 4, 12];
/// As in Git's short hashes. Fewer hex digits are too often a word, such as `feed01`.
const SHORTEST_HASH: usize = 7;
/// No word is this long and made only of the letters a to f.
const SHORTEST_HASH_WITHOUT_DIGITS: usize = 8;
/// As in `260301`. Fewer digits are often an amount, as in `top-10000-users`.
const FEWEST_DIGITS_OF_A_STAMP: usize = 6;
/// With fewer letters than this before less than a full date, a word is more likely random.
const SHORTEST_WORD: usize = 3;
const DIGITS_OF_A_FULL_DATE: usize = 8;
/// Kubernetes' `generateName` adds five of these.
const GENERATE_NAME_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
/// These belong to a date or a time if they stand next to one.
const DATE_WORDS: &str = "jan feb mar apr may jun jul aug sep oct nov dec january february march april june july \
    august september october november december mon tue wed thu fri sat sun monday tuesday \
    wednesday thursday friday saturday sunday 年 月 日 时 時 分 秒 년 월 일";
/// These do so only after one.
const TIME_WORDS: &str =
    "t z am pm hr hour utc gmt cet cest eet eest bst est edt cst cdt mst mdt pst pdt ist jst kst msk";
/// Airflow's run ids start with how the run was triggered, which does not change the work.
const TRIGGER_WORDS: &str = "scheduled manual";
/// The number after one of these counts runs, wherever it stands.
const RUN_WORDS: &str = "run attempt try retry session";
/// The number after one of these tells one job from another, even at the end of a name.
const SIBLING_WORDS: &str = "top step stage phase part partition shard region zone tenant tier query q version v";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    /// It belongs to the job.
    Word,
    /// A number among words. It probably belongs to the job, as in `last-30-days`.
    Amount,
    /// A hash, a random word or a number at the end. It probably changes with each run.
    Id,
    /// A number that reads as a year, a short date or a time, with no other beside it.
    LoneDate,
    /// A number within or after a date. It is probably a day or a time.
    DateNumber,
    /// A date, a time or the number of a run.
    Stamp,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamePart {
    pub text: String,
    pub kind: PartKind,
}

impl NamePart {
    pub fn new(text: &str, kind: PartKind) -> Self {
        Self { text: text.to_owned(), kind }
    }

    pub fn seems_to_name_the_job(&self) -> bool {
        matches!(self.kind, PartKind::Word | PartKind::Amount)
    }
}

/// Spark strips a dash at which it cut the name for its label, so that name is one character shorter.
pub fn has_length_of_a_cut_label(name: &str) -> bool {
    (MAX_LABEL_LENGTH - 1..=MAX_LABEL_LENGTH).contains(&name.len())
}

pub fn split_name(name: &str) -> Vec<NamePart> {
    let words = name_words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let mut parts: Vec<NamePart> = Vec::new();
    let mut rest = words.as_slice();
    while let [word, after @ ..] = rest {
        let follows = |list| parts.last().is_some_and(|previous| is_one_of(list, &previous.text));
        let mut used = 1;
        if let Some(length) = uuid_length(rest, has_length_of_a_cut_label(name)) {
            used = length;
            parts.push(NamePart::new(&rest[..length].join("-"), PartKind::Id));
        } else if follows(SIBLING_WORDS) && is_number(word) && !is_stamp(word) {
            parts.push(NamePart::new(word, PartKind::Word));
        } else if follows(RUN_WORDS) && is_number(word) {
            parts.push(NamePart::new(word, PartKind::Stamp));
        } else if let Some(length) = date_length(rest) {
            used = length;
            if follows(TRIGGER_WORDS) && parts.len() > 1 {
                parts.pop();
            }
            parts.extend(date_parts(&rest[..length]));
        } else if is_hash(word) || is_random(word, !parts.is_empty()) {
            parts.push(NamePart::new(word, PartKind::Id));
        } else if is_number(word) {
            parts.push(NamePart::new(word, PartKind::Amount));
        } else {
            parts.extend(word_and_attached_number(word, after.first().copied()));
        }
        rest = &rest[used..];
    }
    let after_last_word = parts.iter_mut().rev().take_while(|part| part.kind != PartKind::Word);
    after_last_word.filter(|part| part.kind == PartKind::Amount).for_each(|part| part.kind = PartKind::Id);
    parts
}

/// How many of the first words make a UUID, or as much of one as was left when the name was cut.
fn uuid_length(words: &[&str], may_be_cut: bool) -> Option<usize> {
    let groups = words.iter().zip(UUID_GROUP_LENGTHS);
    let whole_groups = groups.take_while(|(word, length)| is_hex(word) && word.len() == *length).count();
    let Some(next_length) = UUID_GROUP_LENGTHS.get(whole_groups) else { return Some(whole_groups) };
    let reaches_the_end = match words.get(whole_groups..)? {
        [] => true,
        [last] => is_hex(last) && last.len() < *next_length,
        _ => false,
    };
    (may_be_cut && reaches_the_end).then_some(words.len())
}

/// How many of the first words make a date, a time or both, in whatever order and however they are split.
fn date_length(words: &[&str]) -> Option<usize> {
    let mut date = Vec::new();
    for (at, word) in words.iter().enumerate() {
        // A UUID's first group may be all digits.
        let starts_uuid = words.get(at..).is_some_and(|rest| uuid_length(rest, false).is_some());
        if starts_uuid
            || !(is_digits_of_a_time(word) || is_one_of(DATE_WORDS, word) || (at > 0 && is_one_of(TIME_WORDS, word)))
        {
            break;
        }
        date.push(*word);
    }
    let two_digit_numbers = date.iter().filter(|word| word.len() == 2 && is_number(word)).count();
    (date.iter().any(|word| is_stamp(word)) || two_digit_numbers >= 3).then_some(date.len())
}

/// A number beside a date may be a customer's or a sibling's, and be the same in every run.
fn date_parts(words: &[&str]) -> Vec<NamePart> {
    let is_date = |word: &&str| !is_number(word) || reads_as_a_date(word);
    let date_start = match words.iter().position(is_date) {
        // The day and the month may come before a year, and the day before a month's name.
        Some(at) if is_year(words[at]) && (at >= 2 || words.len() < at + 3) => at.saturating_sub(2),
        Some(at) if is_one_of(DATE_WORDS, words[at]) => at.saturating_sub(1),
        Some(at) => at,
        None => usize::from(words[0].len() >= FEWEST_DIGITS_OF_A_STAMP),
    };
    let kind = |index: usize, word: &str| match words {
        _ if index < date_start => PartKind::Id,
        [_] if is_number(word) && word.len() <= FEWEST_DIGITS_OF_A_STAMP => PartKind::LoneDate,
        _ if is_date(&word) && (index == date_start || word.len() != FEWEST_DIGITS_OF_A_STAMP) => PartKind::Stamp,
        _ if index > 0 && is_one_of(TIME_WORDS, words[index - 1]) => PartKind::Stamp,
        _ => PartKind::DateNumber,
    };
    words.iter().enumerate().map(|(index, word)| NamePart::new(word, kind(index, word))).collect()
}

/// `2026`, `202603`, `260301`, `01032026`, `20260301020000` or a Unix time.
fn reads_as_a_date(digits: &str) -> bool {
    let is_within = |start: usize, highest: u32| {
        let number = digits.get(start..start + 2).and_then(|pair| pair.parse().ok());
        number.is_some_and(|number: u32| (1..=highest).contains(&number))
    };
    let starts_with_year = digits.get(..4).is_some_and(is_year) && (digits.len() == 4 || is_within(4, 12));
    let starts_with_short_year = digits.starts_with(['2', '3']) && is_within(2, 12) && is_within(4, 31);
    let ends_with_year = digits.len() == 8 && is_year(&digits[4..]);
    let is_unix_time = [10, 13, 16, 19].contains(&digits.len()) && digits.starts_with('1');
    starts_with_year || starts_with_short_year || ends_with_year || is_unix_time
}

/// `etl20260301` is `etl` and a date, and `run42` is `run` and a number, but `s3` and `sha256` are words.
fn word_and_attached_number(word: &str, next: Option<&str>) -> Vec<NamePart> {
    let number = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
    let letters = word.strip_suffix(number).unwrap_or(word);
    let number_parts = if is_number(number) && is_one_of(RUN_WORDS, letters) {
        vec![NamePart::new(number, PartKind::Stamp)]
    } else if (is_long_stamp(number) && (letters.len() >= SHORTEST_WORD || number.len() >= DIGITS_OF_A_FULL_DATE))
        || (is_year(number) && next.is_some_and(is_number))
    {
        if is_year(number) { vec![NamePart::new(number, PartKind::Stamp)] } else { date_parts(&[number]) }
    } else {
        return vec![NamePart::new(word, PartKind::Word)];
    };
    [vec![NamePart::new(letters, PartKind::Word)], number_parts].concat()
}

/// Whether the word is surely part of a date or a time: `2026`, `0200`, `1772330400` or `20260301t0200z`.
fn is_stamp(word: &str) -> bool {
    is_year(word) || is_long_stamp(word) || (is_number(word) && word.len() == 4 && word.starts_with('0'))
}

fn is_long_stamp(word: &str) -> bool {
    is_digits_of_a_time(word) && word.bytes().filter(u8::is_ascii_digit).count() >= FEWEST_DIGITS_OF_A_STAMP
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.parse().is_ok_and(|year: u16| (1970..2100).contains(&year))
}

/// Digits, with the `t` and the `z` of ISO 8601 or without.
fn is_digits_of_a_time(word: &str) -> bool {
    let word = word.strip_suffix('z').unwrap_or(word);
    match word.split_once('t') {
        // `t1` is more likely a table.
        Some(("", time)) => is_number(time) && time.len() >= 2,
        Some((date, time)) => is_number(date) && is_number(time),
        None => is_number(word),
    }
}

fn is_hash(word: &str) -> bool {
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    is_hex(word) && word.len() >= if has_digit { SHORTEST_HASH } else { SHORTEST_HASH_WITHOUT_DIGITS }
}

/// Only what no person would write counts, since two jobs taken for one do more harm than one taken for two. People do
/// write `kafka2s3`.
fn is_random(word: &str, may_be_a_suffix: bool) -> bool {
    let changes = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let longest_letters = word.split(|c: char| c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
    match word.len() {
        5 => {
            may_be_a_suffix && has_letter_after_digit(word) && word.chars().all(|c| GENERATE_NAME_ALPHABET.contains(c))
        }
        8..16 => changes.count() >= 3 && longest_letters <= 3,
        16.. => changes.count() >= 6,
        _ => false,
    }
}

pub fn has_letter_after_digit(word: &str) -> bool {
    word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_lowercase())
}

pub fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
