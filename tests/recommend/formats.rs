//! The result for people and for spreadsheets.

use serde_json::json;

use crate::browser::measure;
use crate::scene::Scene;

const EVERYTHING: [&str; 2] = ["--price=0.04", "--group-by=team"];
/// The width inside the margins of A4 or Letter on its side, whichever is less.
const PRINTED_PIXELS: u32 = 965;

#[test]
#[ignore = "needs prometheus"]
fn the_table_fits_100_columns_and_has_its_totals_first() {
    let table = Scene::usual().text(&EVERYTHING);
    assert!(table.lines().all(|line| line.chars().count() <= 100) && !table.contains('\u{1b}'), "{table}");
    let row = table.lines().find(|line| line.starts_with("etl/load ")).unwrap();
    assert_eq!(row.split_whitespace().take(7).collect::<Vec<_>>(), ["etl/load", "3", "change", "1", "1", "→", "2"]);
    assert!(table.contains("1 job cannot be judged yet"), "{table}");
    assert!(table.find("4 of 7 jobs should change").unwrap() < table.find(row).unwrap());
}

#[test]
#[ignore = "needs prometheus"]
fn csv_and_markdown_keep_names_as_text() {
    let scene = Scene::usual();
    let text = scene.text(&["--output=csv"]);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().clone();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let column = |name| {
        let index = header.iter().position(|each| each == name).expect(name);
        rows.iter().map(|row| &row[index]).collect::<Vec<_>>()
    };
    assert_eq!(column("executor_proposed_limit_cores"), ["8.000", "2.000", "2.000", "1.500", "2.000", "none", "1.000"]);
    assert_eq!(column("driver_limit_cores")[..2], ["", "none"]);
    assert!(column("name").iter().all(|name| !name.starts_with('=')), "{text}");

    let markdown = scene.text(&["--output=markdown"]);
    let cells = |start: &str| {
        markdown.lines().find(|line| line.starts_with(start)).expect(&markdown).replace(r"\|", "").matches('|').count()
    };
    assert!(cells("| odd/") == cells("| Job ") && !markdown.contains("<em>"), "{markdown}");
}

#[test]
#[ignore = "needs prometheus and chromium"]
fn nothing_on_the_page_is_clipped_on_a_screen_or_on_paper() {
    let html = Scene::usual().text(&[&EVERYTHING[..], &["--output=html"]].concat());
    let measures = "{
      clipped: [...page.querySelectorAll('html, main, main *')].filter(each => each.scrollWidth > each.clientWidth + 1)
        .map(each => each.tagName + '.' + each.className),
      foreign: page.querySelectorAll('script, img, link, em').length,
      jobs: page.querySelectorAll('.runs').length,
      changed: [...page.querySelectorAll('.runs:has(.mark) > i')].map(
        bar => bar.className == 'mark' ? 'mark' : Math.round(bar.offsetHeight / bar.parentNode.offsetHeight * 10)),
    }";
    assert!(html.contains("@media print"));
    for (html, width) in [(html.clone(), 1280), (html.replace("@media print", "@media all"), PRINTED_PIXELS)] {
        let changed = json!([10, 10, 10, "mark", 5, 5, 5]);
        assert_eq!(
            measure(&html, width, measures),
            json!({"clipped": [], "foreign": 0, "jobs": 7, "changed": changed})
        );
    }
}
