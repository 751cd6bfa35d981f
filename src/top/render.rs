//! The table of `top`.

use std::fmt::Display;

use crossterm::style::Attribute;

use super::history::LossHistory;
use super::rows::ContainerRow;
use crate::advice::THRESHOLDS;
use crate::model::{ErrorReason, Snapshot};
use crate::output::figure::{at_most, cores, duration, or_unknown, shortened, slowdown};
use crate::output::{printable, table};

const HEADER: [&str; 7] = ["APPLICATION", "EXEC", "CPU/LIMIT", "SLOWDOWN", "LOST", "CAUSE", "NEEDS"];
const HISTORY_HEADER: &str = "HISTORY";
const NAME_COLUMN: usize = 0;
const COLUMN_GAP: usize = 2;

#[derive(Clone, Copy)]
enum LineStyle {
    Plain,
    Bold,
    Dim,
    Red,
    Yellow,
}

/// What a terminal can show.
#[derive(Debug, Clone, Copy)]
pub struct Viewport {
    pub columns: usize,
    pub lines: usize,
    pub colour: bool,
}

impl Viewport {
    fn paint(self, line: &str, style: LineStyle) -> String {
        // crossterm writes every colour in the 256-colour form, which a terminal with 8 or 16 colours lacks.
        const BASIC_RED: &str = "\x1b[31m";
        const BASIC_YELLOW: &str = "\x1b[33m";
        let start: &dyn Display = match style {
            _ if !self.colour => return line.to_owned(),
            LineStyle::Plain => return line.to_owned(),
            LineStyle::Bold => &Attribute::Bold,
            LineStyle::Dim => &Attribute::Dim,
            LineStyle::Red => &BASIC_RED,
            LineStyle::Yellow => &BASIC_YELLOW,
        };
        format!("{start}{line}{}", Attribute::Reset)
    }
}

/// The whole table as plain text, for a pipe.
pub fn once(snapshot: &Snapshot, rows: &[ContainerRow]) -> String {
    let body = if rows.is_empty() { String::new() } else { table(&HEADER, rows.iter().map(cells)) };
    format!("{}\n{body}", summary(snapshot, rows))
}

/// One screenful. `problem` says why the snapshot is not the latest.
pub fn frame(
    snapshot: &Snapshot,
    rows: &[ContainerRow],
    history: &LossHistory,
    problem: Option<&str>,
    view: Viewport,
) -> Vec<String> {
    let status = match problem {
        Some(problem) => view.paint(&format!("Not updating: {}", printable(problem)), LineStyle::Red),
        None => view.paint("q quits. CPU and slowdown are over the last minute.", LineStyle::Dim),
    };
    let mut lines = vec![summary(snapshot, rows), status];

    // The table's header takes a line, and so does the count of the rows that do not fit.
    let free_lines = view.lines.saturating_sub(lines.len() + 1);
    let shown = if rows.len() <= free_lines { rows } else { &rows[..free_lines.saturating_sub(1)] };
    if !shown.is_empty() {
        let styles = std::iter::once(LineStyle::Bold).chain(shown.iter().map(style));
        let text = fitted_table(shown, history, view.columns);
        lines.extend(text.lines().zip(styles).map(|(line, style)| view.paint(line, style)));
    }
    if shown.len() < rows.len() {
        lines.push(format!("and {} more", rows.len() - shown.len()));
    }
    lines.truncate(view.lines);
    lines
}

/// The figures keep their width. Names get what they need of the rest, and the history what is then left.
fn fitted_table(rows: &[ContainerRow], history: &LossHistory, columns: usize) -> String {
    let mut body: Vec<_> = rows.iter().map(cells).collect();
    let width =
        |column: usize| body.iter().map(|row| row[column].chars().count()).fold(HEADER[column].len(), usize::max);
    let figures_width: usize = (1..HEADER.len()).map(|column| width(column) + COLUMN_GAP).sum();
    let spare_width = columns.saturating_sub(figures_width + COLUMN_GAP);
    let name_width =
        width(NAME_COLUMN).min(spare_width.saturating_sub(HISTORY_HEADER.len())).max(HEADER[NAME_COLUMN].len());
    let history_width = spare_width.saturating_sub(name_width).max(HISTORY_HEADER.len());
    for (cells, row) in body.iter_mut().zip(rows) {
        if cells[NAME_COLUMN].chars().count() > name_width {
            cells[NAME_COLUMN] = shortened(&printable(&row.application_name), name_width);
        }
        cells.push(history.graph(&row.observation, history_width));
    }
    table(&[&HEADER[..], &[HISTORY_HEADER]].concat(), body)
}

fn summary(snapshot: &Snapshot, rows: &[ContainerRow]) -> String {
    let ended = rows.iter().filter(|row| row.ended).count();
    let cpus = snapshot.node_cpu_cores.map(|cores| format!(" ({cores} CPUs)")).unwrap_or_default();
    let watch_warning = if snapshot.pod_watch_up == Some(false) { "; the agent cannot watch pods" } else { "" };
    let missed_cgroups = snapshot.errors.get(&ErrorReason::CgroupNotFound).is_some_and(|&count| count > 0);
    let containers = match rows.len() {
        0 if !snapshot.containers.is_empty() => format!("none of {} match the filters", snapshot.containers.len()),
        0 if missed_cgroups => {
            "no Spark drivers or executors; the agent has failed to find cgroups, see its log".to_owned()
        }
        0 => "no Spark drivers or executors".to_owned(),
        all => format!("{} running, {ended} ended", all - ended),
    };
    format!("{}{cpus}: {containers}{watch_warning}", printable(&snapshot.node))
}

fn cells(row: &ContainerRow) -> Vec<String> {
    let application = match row.namespace.as_str() {
        "" => row.application_name.clone(),
        namespace => format!("{namespace}/{}", row.application_name),
    };
    let cpu = match (row.ended, row.unbounded) {
        (true, _) => "ended".to_owned(),
        (false, true) => format!("{}/none", cores(row.usage_cores)),
        (false, false) => format!("{}/{}", cores(row.usage_cores), cores(row.limit_cores)),
    };
    vec![
        printable(&application),
        printable(&row.executor_id),
        cpu,
        at_most(row.limit_delay_is_upper_bound, slowdown(row.slowdown_ratio)),
        at_most(row.limit_delay_is_upper_bound, duration(row.lost_seconds)),
        or_unknown(row.cause, |cause| cause.as_str().to_owned()),
        needs(row),
    ]
}

/// The proposed limit where it would change one, and otherwise what a limit would have to be.
fn needs(row: &ContainerRow) -> String {
    let limit = cores(row.proposal.and_then(|change| change.limit_cores.new_value()).or(row.recommended_limit_cores));
    match row.proposal.and_then(|change| change.request_cores.new_value()) {
        Some(request) => format!("{limit}, request {}", cores(request)),
        None => limit,
    }
}

fn style(row: &ContainerRow) -> LineStyle {
    if row.ended {
        return LineStyle::Dim;
    }
    match row.share_being_lost {
        share if share >= THRESHOLDS.severe_share => LineStyle::Red,
        share if share >= THRESHOLDS.material_share => LineStyle::Yellow,
        _ => LineStyle::Plain,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::top::rows::{ContainerFilter, worst_first};

    pub fn snapshot() -> Snapshot {
        serde_json::from_str(include_str!("../../tests/top/snapshot.json")).unwrap()
    }

    fn draw(columns: usize, lines: usize) -> Vec<String> {
        let snapshot = snapshot();
        let view = Viewport { columns, lines, colour: false };
        frame(&snapshot, &worst_first(&snapshot, &ContainerFilter::default()), &LossHistory::default(), None, view)
    }

    #[test]
    fn long_names_give_way_in_eighty_columns() {
        let lines = draw(80, 24);
        assert!(lines.iter().all(|line| line.chars().count() <= 80), "{lines:#?}");
        assert!(lines[3].starts_with("nigh…-wordcount  2  "), "{lines:#?}");
    }

    #[test]
    fn a_short_terminal_keeps_the_worst_and_counts_the_rest() {
        let lines = draw(120, 6);
        assert!(lines[3].starts_with("etl/nightly-wordcount"), "{lines:#?}");
        assert_eq!(lines[5..], ["and 3 more"]);
    }

    #[test]
    fn no_terminal_is_too_small() {
        for (columns, lines) in (0..12).flat_map(|lines| [(0, lines), (1, lines), (70, lines)]) {
            assert!(draw(columns, lines).len() <= lines);
        }
    }
}
