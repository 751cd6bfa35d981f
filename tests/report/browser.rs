//! The HTML page as a real browser lays it out.

#[path = "../support/browser.rs"]
mod chromium;

use serde_json::json;

use crate::query_log::{QueryLog, Stage};
use crate::support::*;

const MEASURES: &str = "{
  title: page.title,
  bars: [...[...page.querySelectorAll('figure')].at(-1).querySelectorAll('.bar')].map(
    bar => [...bar.children].reduce((sum, part) => sum + part.getBoundingClientRect().width, 0)),
  colours: new Set([...page.querySelectorAll('.bar i')].map(part => getComputedStyle(part).backgroundColor)).size,
  overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  foreign: page.querySelectorAll('script, img, link, em').length
    + page.defaultView.performance.getEntriesByType('resource').length,
}";

#[test]
#[ignore = "needs chromium"]
fn bars_are_to_scale_and_the_page_fits_and_loads_nothing() {
    let fast = Job { name: "<em>job</em>", stage: "count at \"><img src=x>", ..Job::default() };
    let slow = Job { off_cpu: 5000, ..fast.clone() };
    let html = report(&[fast.save().path(), slow.save().path(), "--output", "html"]);
    for width in [1200, 380] {
        let page = chromium::measure(&html, width, MEASURES);
        assert_near(&page["bars"][1], 2.0 * page["bars"][0].as_f64().unwrap(), 1.0);
        assert!(page["bars"][0].as_f64() > Some(50.0), "{page}");
        assert_eq!(json!([page["colours"], page["overflows"], page["foreign"]]), json!([4, false, 0]));
        assert_eq!(page["title"], "&lt;em&gt;job&lt;/em&gt;");
    }
}

#[test]
#[ignore = "needs chromium"]
fn queries_and_executors_are_drawn_where_the_scale_says() {
    let log =
        QueryLog::new(EPOCH_SECONDS, 10.0..100.0).query("first", 20.0..40.0, &[]).query("second", 50.0..100.0, &[]);
    let html = report(&[save(log.text()).path(), "--output", "html"]);
    let measures = "(() => {
      const tick = text => [...page.querySelectorAll('.axis .scale small')].find(each => each.textContent == text);
      const [zero, thirty] = ['0', '30 s'].map(text => tick(text).getBoundingClientRect().left);
      const seconds = pixel => Math.round((pixel - zero) / (thirty - zero) * 30) + 0;
      const span = each => [each.getBoundingClientRect().left, each.getBoundingClientRect().right].map(seconds);
      return {
        lanes: [...page.querySelectorAll('.lane > i')].map(span),
        executors: page.querySelector('.executors path').getAttribute('d').includes('V1.000H20V0.000H21'),
      };
    })()";
    let expected = json!({"lanes": [[0, 10], [20, 40], [50, 100]], "executors": true});
    assert_eq!(chromium::measure(&html, 1200, measures), expected);
}

#[test]
#[ignore = "needs chromium"]
fn a_long_table_is_sorted_by_its_figures_and_filtered_and_its_text_stays_text() {
    let mut log = QueryLog::new(EPOCH_SECONDS, 1.0..20_000.0);
    // They take from 2 s to over two hours, so that their text does not sort as their figures do.
    for power in 1..=13 {
        let span = 2_f64.powi(power)..2_f64.powi(power + 1);
        log = log.query(&format!("<img src=x>{power}"), span.clone(), &[Stage::new("Scan", span)]);
    }
    let html = report(&[save(log.text()).path(), "--output", "html", "--top=13"]);
    let measures = "(() => {
      const table = page.querySelector('table');
      const names = () => [...table.tBodies].filter(each => each.offsetHeight).map(each => each.rows[0].cells[0].textContent);
      const click = () => table.querySelectorAll('th button')[2].click();
      click();
      click();
      const sorted = names().filter(name => name.includes('img')).map(name => Number(name.slice(11)));
      const box = page.querySelector('.filter input');
      box.value = 'X>12';
      box.dispatchEvent(new Event('input'));
      return [sorted, names().length, page.querySelector('output').value, table.rows[table.rows.length - 1].cells[0].textContent,
        page.querySelectorAll('img').length + page.defaultView.performance.getEntriesByType('resource').length];
    })()";
    assert_eq!(chromium::measure(&html, 1200, measures), json!([Vec::from_iter(1..=13), 1, "1 of 15", "Total", 0]));
}
