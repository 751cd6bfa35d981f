//! A page as a real browser lays it out.

use std::process::Command;

use serde_json::Value;

/// The value of a JavaScript expression about a page of this width, in which `page` is its document.
/// Our pages let no other script run, so a page around it does the measuring.
pub fn measure(html: &str, width_pixels: u32, expression: &str) -> Value {
    let directory = tempfile::tempdir().unwrap();
    let probe = format!(
        r#"<iframe src="page.html" style="height: 900px; width: {width_pixels}px" onload="
          const page = this.contentDocument; document.body.textContent = JSON.stringify({expression})"></iframe>"#
    );
    std::fs::write(directory.path().join("page.html"), html).unwrap();
    std::fs::write(directory.path().join("probe.html"), probe).unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"])
        .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
        .arg(format!("--user-data-dir={}/profile", directory.path().display()))
        .arg(format!("file://{}/probe.html", directory.path().display()))
        .output()
        .expect("chromium on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let page = String::from_utf8(output.stdout).unwrap();
    serde_json::from_str(page.split_once("<body>").unwrap().1.split_once("</body>").unwrap().0).expect(&page)
}
