//! The output formats.

use crate::support::*;

#[test]
fn the_real_pair_is_shown_as_expected() {
    for (format, name) in [("table", "pair.txt"), ("markdown", "pair.md"), ("csv", "pair.csv")] {
        assert_golden(name, &report(&[&fixture("unbounded.zstd"), &fixture("limited"), "--output", format]));
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let log = Job { name: "=SUM(1,\"2\")", stage: "<b>a|b</b> *c*\u{1b}[2J\n", ..Job::default() }.save();
    let shown = |format| report(&[log.path(), "--output", format]);
    assert!(shown("table").contains(r"<b>a|b</b> *c*\u{1b}[2J\n"));
    assert!(shown("markdown").contains(r"\<b\>a\|b\</b\> \*c\*"));
    assert!(shown("csv").contains(r#"A,,"'=SUM(1,""2"")",8,20.000"#));
    assert!(shown("html").contains("&lt;b&gt;a|b&lt;/b&gt;") && !shown("html").contains("<b>a|b"));
}

#[test]
fn top_cuts_the_stages_and_says_so() {
    assert!(report(&[&fixture("limited"), "--top", "1"]).contains("Showing 1 of 2 stages"));
}

#[test]
fn csv_quotes_semicolons_and_ends_lines_with_crlf() {
    let csv = report(&[Job { name: "a;b", ..Job::default() }.save().path(), "--output", "csv"]);
    assert!(csv.contains("\r\nA,,\"a;b\",8,") && csv.ends_with("\r\n"), "{csv:?}");
}
