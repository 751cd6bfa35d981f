//! The code is laid out as docs/development.md says.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const COMMANDS: [&str; 7] = ["agent", "check", "cluster", "compare", "recommend", "report", "top"];
/// These call the commands.
const CALLERS: [&str; 4] = ["cli", "fuzzing", "lib", "main"];
/// These touch no file, clock or network, and import only each other.
const PURE: [&str; 5] = ["advice", "estimate", "math", "model", "spark"];
/// How code would reach the outside: through these parts of the standard library, or through these crates.
const OUTSIDE: &str = "fs io net env process thread File Instant SystemTime print println eprintln \
    fastrand hyper jiff kube procfs reqwest rustix tokio tracing";

struct SourceFile {
    path: PathBuf,
    /// The entry of `src/` that it belongs to.
    module: String,
    /// Without comments and unit tests.
    code: String,
}

fn rust_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: PathBuf| {
        let entry = path.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let before_tests = text.lines().take_while(|line| !line.ends_with("mod tests {"));
        let code: Vec<_> = before_tests.filter(|line| !line.trim_start().starts_with("//")).collect();
        SourceFile { module: entry.trim_end_matches(".rs").to_owned(), code: code.join("\n"), path }
    };
    rust_files(&root)
        .into_iter()
        .filter(|path| !path.ends_with("tests.rs") && !path.parent().unwrap().ends_with("tests"))
        .map(read)
        .collect()
}

/// The first word of every path that starts at the crate's root.
fn imported_modules(code: &str) -> BTreeSet<String> {
    let first_word = |path: &str| path.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap().to_owned();
    let mut modules = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(list) => modules.extend(list.split(';').next().unwrap().split(',').map(first_word)),
            None => _ = modules.insert(first_word(path)),
        }
    }
    modules
}

/// `fs`, `process` and the like are also ordinary words, so they count only in a path from `std` or from themselves.
fn ways_outside(code: &str) -> Vec<&'static str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let words = |text: &str| -> Vec<String> { text.split(|c| !is_in_word(c)).map(str::to_owned).collect() };
    let from_std = code.split("std::").skip(1).flat_map(|path| words(path.split([';', '(']).next().unwrap()));
    let before_colons = code.split("::").filter_map(|before| words(before).pop());
    let macros = code.split("!(").filter_map(|before| words(before).pop());
    let used: BTreeSet<String> = from_std.chain(before_colons).chain(macros).collect();
    OUTSIDE.split_whitespace().filter(|name| used.contains(*name)).collect()
}

#[test]
fn ways_outside_are_found_as_whole_words() {
    assert_eq!(
        ways_outside("use std::{env, fs};\nlet now = Instant::now(); println!();"),
        ["fs", "env", "Instant", "println"]
    );
    assert_eq!(ways_outside("let process = Ratio::of(thread, Profile::new());"), [""; 0]);
}

#[test]
fn no_relative_path_leaves_its_module() {
    for file in source_files().iter().filter(|file| file.module != "lib") {
        let below_src = file.path.iter().rev().take_while(|part| *part != "src").count();
        let depth = below_src - usize::from(file.path.ends_with("mod.rs"));
        assert!(!file.code.contains(&"super::".repeat(depth)), "{} should use crate::", file.path.display());
    }
}

fn assert_imports_none_of(file: &SourceFile, forbidden: impl Fn(&str) -> bool) {
    let mut imported = imported_modules(&file.code);
    imported.retain(|module| *module != file.module && forbidden(module));
    assert!(imported.is_empty(), "{} imports {imported:?}", file.path.display());
}

#[test]
fn imports_are_found_in_each_form() {
    let found =
        imported_modules("use crate::{host, top::rows};\nuse crate::model::{A, B};\nlet x = crate::cli::run();");
    assert_eq!(Vec::from_iter(found), ["cli", "host", "model", "top"]);
}

#[test]
fn shared_modules_import_no_command() {
    let is_shared = |module: &str| !COMMANDS.contains(&module) && !CALLERS.contains(&module);
    for file in source_files().iter().filter(|file| is_shared(&file.module)) {
        assert_imports_none_of(file, |module| !is_shared(module));
    }
}

#[test]
fn no_command_imports_another_except_that_compare_runs_the_agent_and_recommend_asks_check() {
    for file in source_files().iter().filter(|file| COMMANDS.contains(&file.module.as_str())) {
        let is_allowed =
            |module: &str| matches!((file.module.as_str(), module), ("compare", "agent") | ("recommend", "check"));
        assert_imports_none_of(file, |module| (COMMANDS.contains(&module) || module == "cli") && !is_allowed(module));
    }
}

/// The files that a path in this file leads to. A name that no file has belongs to the last one on the way.
fn imported_files(file: &SourceFile) -> BTreeSet<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let as_file =
        |module: &Path| [module.with_extension("rs"), module.join("mod.rs")].into_iter().find(|path| path.exists());
    let own = if file.path.ends_with("mod.rs") {
        file.path.parent().unwrap().to_owned()
    } else {
        file.path.with_extension("")
    };
    let children = file.code.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let mut modules: Vec<_> = children.map(|child| own.join(child)).collect();
    for (prefix, start) in [("super::", own.parent().unwrap()), ("crate::", &root)] {
        for path in file.code.split(prefix).skip(1) {
            let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
            let (stem, rest) = path.split_at(path.find(|c| !is_in_path(c)).unwrap_or(path.len()));
            let names = rest.strip_prefix('{').map_or("", |list| list.split('}').next().unwrap());
            for name in names.split(',').map(str::trim).filter(|name| names.is_empty() || !name.is_empty()) {
                let full = format!("{stem}{}", name.split(' ').next().unwrap());
                let deeper = |module: PathBuf, word| {
                    Some(module.join(word)).filter(|next| as_file(next).is_some()).unwrap_or(module)
                };
                modules.push(full.split("::").fold(start.to_owned(), deeper));
            }
        }
    }
    modules.iter().filter_map(|module| as_file(module)).collect()
}

#[test]
fn the_files_that_judge_and_report_import_each_other_in_no_circle() {
    let mut files = source_files();
    files.retain(|file| ["advice", "history", "recommend", "report"].contains(&&*file.module));
    let mut imports: Vec<_> = files.iter().map(|file| (&file.path, imported_files(file))).collect();
    assert!(imports.iter().map(|(_, imported)| imported.len()).sum::<usize>() > 200);
    // What remains once no file without imports can be taken away is in a circle, or leads to one.
    while let Some(index) =
        imports.iter().position(|(_, imported)| imports.iter().all(|(other, _)| !imported.contains(*other)))
    {
        imports.remove(index);
    }
    assert!(imports.is_empty(), "{:?}", Vec::from_iter(imports.iter().map(|(path, _)| path)));
}

#[test]
fn the_estimator_and_the_judgement_touch_no_file_clock_or_network() {
    let files = source_files();
    for module in PURE {
        let of_module: Vec<_> = files.iter().filter(|file| file.module == module).collect();
        assert!(!of_module.is_empty(), "src/{module} is gone");
        for file in of_module {
            // `seeded` only configures the property tests.
            assert_imports_none_of(file, |module| !PURE.contains(&module) && module != "seeded");
            let used = ways_outside(&file.code);
            assert!(used.is_empty(), "{} uses {used:?}", file.path.display());
        }
    }
}
