//! The page at `/`, which links to the others.

use maud::{DOCTYPE, html};

pub struct PageLink<'a> {
    /// Begins with a slash.
    pub path: &'a str,
    pub text: &'a str,
}

pub fn render(title: &str, links: &[PageLink]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            title { (title) }
            h1 { (title) }
            p { (env!("CARGO_PKG_DESCRIPTION")) ". Version " (env!("CARGO_PKG_VERSION")) "." }
            ul {
                // Relative links keep working behind a proxy that adds a prefix, as `kubectl proxy` does.
                @for link in links {
                    li { a href={ "." (link.path) } { (link.text) } }
                }
            }
        }
    };
    page.into_string()
}
