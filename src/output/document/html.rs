//! One page with no scripts, that loads nothing.

use super::{Block, Chart, Document};
use crate::output::figure::duration;
use crate::output::printable;

const STYLE: &str = include_str!("style.css");

impl Document {
    pub fn html(&self) -> String {
        let title = escape(&self.title);
        let body: String = self.blocks.iter().map(block).collect();
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n\
             <body>\n<main>\n<h1>{title}</h1>\n{body}</main>\n</body>\n</html>\n"
        )
    }
}

fn block(block: &Block) -> String {
    match block {
        Block::Lead(words) => format!("<p class=\"lead\">{}</p>\n", escape(words)),
        Block::Heading(heading) => format!("<h2>{heading}</h2>\n"),
        Block::Paragraph(words) => format!("<p>{}</p>\n", escape(words)),
        Block::List(items) => format!("<ul>{}</ul>\n", each("li", items)),
        Block::Table { header, rows } => {
            let rows: String = rows.iter().map(|cells| format!("<tr>{}</tr>\n", each("td", cells))).collect();
            let header = each("th", header);
            format!(
                "<div class=\"scroll\"><table>\n\
                 <thead><tr>{header}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table></div>\n"
            )
        }
        Block::Chart(chart) => self::chart(chart),
    }
}

fn each(tag: &str, texts: &[String]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text))).collect()
}

fn chart(chart: &Chart) -> String {
    let total = |values: &[Option<f64>]| values.iter().flatten().sum::<f64>();
    let longest = chart.bars.iter().map(|(_, values)| total(values)).fold(0.0, f64::max);
    if longest <= 0.0 {
        return String::new();
    }
    let mut html = String::from("<figure>\n");
    for (label, values) in &chart.bars {
        let segments = values.iter().zip(&chart.series).enumerate().filter_map(|(index, (value, name))| {
            let value = value.filter(|&value| value > 0.0)?;
            let width = 100.0 * value / longest;
            Some(format!(
                "<i class=\"s{index}\" style=\"width:{width:.2}%\" title=\"{name}: {}\"></i>",
                duration(value)
            ))
        });
        let (label, total, segments) = (escape(label), duration(total(values)), segments.collect::<String>());
        html += &format!(
            "<span title=\"{label}\">{label}</span>\
             <div class=\"bar\" role=\"img\" aria-label=\"{label}: {total}\">{segments}</div><b>{total}</b>\n"
        );
    }
    let drawn = |&(index, _): &(usize, _)| chart.bars.iter().any(|(_, values)| values[index] > Some(0.0));
    let legend = chart.series.iter().enumerate().filter(drawn);
    let legend: String = legend.map(|(index, name)| format!("<span><i class=\"s{index}\"></i>{name}</span>")).collect();
    html + &format!("<figcaption>{legend}</figcaption>\n</figure>\n")
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
