//! Remarks on jobs or runs. One that holds for many is made once.

use std::collections::HashMap;

/// A remark that holds for more subjects than this is taken out of theirs, and names only this many.
const NAMED_SUBJECTS: usize = 3;

pub struct Note {
    pub subjects: Vec<String>,
    pub text: String,
}

impl Note {
    /// Takes each subject with its remarks. Those that many share come first, and then what is left of each subject's,
    /// after its `opening`.
    pub fn gather<'a>(subjects: impl IntoIterator<Item = (String, &'a str, Vec<String>)>) -> Vec<Self> {
        let subjects = Vec::from_iter(subjects);
        let mut shared = Vec::<Self>::new();
        let mut places = HashMap::<&str, usize>::new();
        for (subject, _, remarks) in &subjects {
            for text in remarks {
                let place = *places.entry(text).or_insert(shared.len());
                if place == shared.len() {
                    shared.push(Self { subjects: Vec::new(), text: text.clone() });
                }
                shared[place].subjects.push(subject.clone());
            }
        }
        let is_shared = |note: &Self| note.subjects.len() > NAMED_SUBJECTS;
        let own_note = |(subject, opening, remarks): &(String, &str, Vec<String>)| {
            let own = remarks.iter().map(String::as_str).filter(|text| !is_shared(&shared[places[text]]));
            let text = Vec::from_iter(own).join(" ");
            let with_opening = format!("{opening} {text}").trim_start().to_owned();
            (!text.is_empty()).then(|| Self { subjects: vec![subject.clone()], text: with_opening })
        };
        let own_notes: Vec<_> = subjects.iter().filter_map(own_note).collect();
        shared.retain(is_shared);
        shared.sort_by_key(|note| std::cmp::Reverse(note.subjects.len()));
        shared.into_iter().chain(own_notes).collect()
    }

    /// The subjects that are named, and the rest.
    pub(super) fn named_and_others(&self) -> (String, &[String]) {
        let (named, others) = self.subjects.split_at(self.subjects.len().min(NAMED_SUBJECTS));
        (named.join(", "), others)
    }

    pub(super) fn line(&self) -> String {
        match self.named_and_others() {
            (named, []) => format!("{named}: {}", self.text),
            (named, others) => format!("{named} and {} more: {}", others.len(), self.text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remark_on_many_is_made_once_and_the_others_stay_with_their_subject() {
        let remarks =
            |number: usize| ["Common.", "Rare."][..1 + usize::from(number < 2)].iter().map(|&text| text.into());
        let notes = Note::gather((0..300).map(|number| (format!("job-{number}"), "Slow.", remarks(number).collect())));
        assert_eq!(
            Vec::from_iter(notes.iter().map(Note::line)),
            ["job-0, job-1, job-2 and 297 more: Common.", "job-0: Slow. Rare.", "job-1: Slow. Rare."]
        );
    }
}
